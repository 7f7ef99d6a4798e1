// The announcer and its callers. slicefuzz provides the globals and callees that are left
// undefined.
#include "pack.h"

#include <stddef.h>

static int number_of(const Entity *entity) {
    return (int)(entity->client - clients);
}

void announce(const Client *who, int mode, const Entity *asker) {
    if (auth_gate <= 0)
        return;
    if (mode == DETAILED && asker)
        send_command(number_of(asker), "chat \"%s is %s\"", who->name, who->login);
    else if (mode == DETAILED)
        print_line("%s is %s\n", who->name, who->login);
    else if (auth_verbosity.integer == 1)
        send_command(-1, "print \"%s has logged in\n\"", who->name);
    else if (auth_verbosity.integer == 2)
        send_command(-1, "chat \"%s has logged in\"", who->name);
}

void query(int first, int second, const Entity *asker) {
    (void)first, (void)second;
    if (auth_gate <= 0)
        return;
    char selector[64];
    trap_Argv(1, selector, sizeof selector);
    const Client *who = *selector ? select_client(selector) : NULL;
    const char *complaint = *selector ? "no such client" : "usage: auth-whois CLIENT";
    if (who)
        announce(who, DETAILED, asker);
    else if (asker)
        send_command(number_of(asker), "chat \"%s\"", complaint);
    else
        print_line("%s\n", complaint);
}

void respond(const Client *who) {
    if (auth_verbosity.integer > 0)
        announce(who, ON_RESPONSE, NULL);
}

void begin(Client *who) {
    if (who->has_begun)
        return;
    who->has_begun = 1;
    if (who->is_pending)
        announce(who, ON_BEGIN, NULL);
}
