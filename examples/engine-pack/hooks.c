// A child past the last node leaves the array, and one that leads back never ends.
const char *sf_constrain_CM_PointLeafnum(CM_PointLeafnum_case *c) {
    const char *rule = NULL;
    int count = c->cm.nodes.count;
    if (c->cm.node_count != count) { // or the nodes that are given would repeat
        c->cm.node_count = count;
        rule = "node_count is the number of nodes";
    }
    for (int node = 0; node < count; node++) {
        for (int side = 0; side < 2; side++) {
            int *child = &c->cm.nodes.items[node].children[side];
            if (*child >= 0 && (*child <= node || *child >= count)) {
                *child = ~*child;
                rule = "a node's child is a leaf or a later node";
            }
        }
    }
    return rule;
}
