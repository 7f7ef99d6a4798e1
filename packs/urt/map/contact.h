// Places where a moving box or capsule just touches something, and moves by way of them.
#pragma once

#include "packs/urt/map/scene.h"

typedef struct {
    Vector half; // of its size; zeros for a point
    bool is_capsule;
} Mover;

typedef struct {
    Vector at;    // the mover's centre
    Vector out;   // a move by this opens the gap by one unit
    Vector aside; // and one by this leaves it as it is
} Contact;

// With the edge's face, with the edge itself, or with one of its ends.
Contact contact_at_edge(const Edge *edge, const Mover *mover, Random *random);

// With a capsule that fills `bounds`.
Contact contact_at_capsule(const sf_box *bounds, const Mover *mover, Random *random);

// Where the walk of the tree starts to take both sides of a plane, close to `near`.
Contact contact_at_node(const IbspPlane *plane, Vector near, const Mover *mover, Random *random);

typedef struct {
    Vector start, end;
} Move;

// A gap at which the engine's answer changes, such as 0 or the clip epsilon.
float draw_close_gap(Random *random);

// Through the contact, up to it, away from it or along it.
Move draw_move(const Contact *contact, Random *random);
