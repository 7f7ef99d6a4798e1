// SPDX-License-Identifier: MIT
// The cvar table. It copies no text, since a script's texts outlast it.
#include "local.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    WRITE_PROTECTED = 0x10,
    LATCHED = 0x20,
    READ_ONLY = 0x40,
    USER_CREATED = 0x80,
    CHEAT = 0x200,
    NO_CVAR = -1,
};

typedef struct {
    const char *name, *default_string, *latched_string;
    int32_t flags, modified;
} Details;

typedef struct {
    const sf_console *console;
    bool failed;
    int32_t cheats, modified_flags;
    int32_t first, count; // the handles below `first` are empty
    sf_cvar values[SF_MAX_CVARS];
    Details details[SF_MAX_CVARS];
} Table;

static int32_t fail(Table *table, const char *text) {
    table->console->error(table->console->context, SF_ERROR_FATAL, text, NULL);
    table->failed = true;
    return NO_CVAR;
}

static void say(const Table *table, const char *format, const char *name) {
    table->console->print(table->console->context, SF_CONSOLE, format,
                          &(sf_argument){.text = name});
}

static const char *checked_name(const Table *table, const char *name) {
    if (name && !strpbrk(name, "\\\";"))
        return name;
    say(table, "invalid cvar name string: %s\n", name ? name : "(null)");
    return "BADNAME";
}

static int upper_case(char letter) {
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
}

static bool is_same_name(const char *one, const char *other) {
    for (; upper_case(*one) == upper_case(*other); one++, other++)
        if (!*one)
            return true;
    return false;
}

static int32_t find(const Table *table, const char *name) {
    for (int32_t handle = table->first; handle < table->count; handle++)
        if (is_same_name(name, table->details[handle].name))
            return handle;
    return NO_CVAR;
}

static void mark_modified(Table *table, int32_t handle) {
    table->details[handle].modified = 1;
    table->values[handle].modification_count++;
}

static void store(Table *table, int32_t handle, const char *string) {
    sf_cvar *cvar = &table->values[handle];
    mark_modified(table, handle);
    cvar->string = string;
    cvar->value = (float)strtod(string, NULL);
    cvar->integer = (int32_t)(uint32_t)strtoll(string, NULL, 10); // the low half of 64 bits
}

static int32_t create(Table *table, const char *name, const char *value, int32_t flags) {
    if (table->count >= SF_MAX_CVARS)
        return fail(table, "MAX_CVARS");
    int32_t handle = table->count++;
    table->details[handle] = (Details){name, value, NULL, flags};
    table->values[handle].modification_count = 0;
    store(table, handle, value);
    table->modified_flags |= flags;
    return handle;
}

// Whether an unforced change takes effect now. If not, it has been refused or latched.
static bool admit(Table *table, int32_t handle, const char *name, const char *value) {
    Details *cvar = &table->details[handle];
    if (cvar->flags & READ_ONLY) {
        say(table, "%s is read only.\n", name);
    } else if (cvar->flags & WRITE_PROTECTED) {
        say(table, "%s is write protected.\n", name);
    } else if (cvar->flags & LATCHED) {
        say(table, "%s will be changed upon reloading.\n", name);
        cvar->latched_string = value;
        mark_modified(table, handle);
    } else if (cvar->flags & CHEAT && !table->cheats) {
        say(table, "%s is cheat protected.\n", name);
    } else {
        return true;
    }
    return false;
}

static void change(Table *table, int32_t handle, const char *name, const char *value, bool force) {
    Details *cvar = &table->details[handle];
    const char *current = table->values[handle].string;
    // Forcing the value that is latched does nothing: it stays latched.
    if (strcmp(value, cvar->latched_string ? cvar->latched_string : current) == 0)
        return;
    table->modified_flags |= cvar->flags; // even if the change is then refused
    if (force)
        cvar->latched_string = NULL;
    else if (!admit(table, handle, name, value))
        return;
    if (strcmp(value, current) != 0)
        store(table, handle, value);
}

static int32_t set(Table *table, const char *name, const char *value, bool force) {
    name = checked_name(table, name);
    int32_t handle = find(table, name);
    if (handle == NO_CVAR)
        return value ? create(table, name, value, force ? 0 : USER_CREATED) : NO_CVAR;
    change(table, handle, name, value ? value : table->details[handle].default_string, force);
    return handle;
}

static void merge(Table *table, Details *cvar, const char *name, const char *value, int32_t flags) {
    if (cvar->flags & USER_CREATED && !(flags & USER_CREATED) && *value) {
        cvar->flags &= ~USER_CREATED;
        cvar->default_string = value;
        table->modified_flags |= flags;
    }
    cvar->flags |= flags;
    if (!*cvar->default_string)
        cvar->default_string = value;
    else if (*value && strcmp(cvar->default_string, value) != 0)
        table->console->print(
            table->console->context, SF_DEVELOPER,
            "Warning: cvar \"%s\" given initial values: \"%s\" and \"%s\"\n",
            (sf_argument[]){{.text = name}, {.text = cvar->default_string}, {.text = value}});
}

static int32_t get(Table *table, const char *name, const char *value, int32_t flags) {
    if (!name || !value)
        return fail(table, "Cvar_Get: NULL parameter");
    name = checked_name(table, name);
    int32_t handle = find(table, name);
    if (handle == NO_CVAR)
        return create(table, name, value, flags);
    Details *cvar = &table->details[handle];
    merge(table, cvar, name, value, flags);
    const char *latched = cvar->latched_string;
    cvar->latched_string = NULL;
    if (latched)
        change(table, handle, name, latched, true);
    return handle;
}

static void forward_error(void *context, int32_t code, const char *format,
                          const sf_argument *arguments) {
    Table *table = context;
    table->console->error(table->console->context, code, format, arguments);
    table->failed = true;
}

static void update(Table *table, sf_mirror *mirror) {
    slicefuzz_cvar_update(&(sf_console){table, NULL, forward_error}, table->values, table->count,
                          mirror);
}

static void register_row(Table *table, const sf_game_cvar *row) {
    int32_t handle = get(table, row->name, row->default_string, row->flags);
    if (table->failed || !row->mirror)
        return;
    row->mirror->handle = handle;
    row->mirror->modification_count = -1;
    update(table, row->mirror);
}

typedef struct {
    const sf_game_cvar *rows;
    int32_t count;
} Rows;

static int32_t run_step(Table *table, const sf_cvar_step *step, Rows rows) {
    switch (step->operation) {
    case SF_CVAR_GET:
        return get(table, step->name, step->value, step->flags);
    case SF_CVAR_SET2:
        return set(table, step->name, step->value, step->force);
    case SF_CVAR_SET:
        set(table, step->name, step->value, true);
        return NO_CVAR;
    default:
        for (int32_t i = 0; i < rows.count && !table->failed; i++)
            if (step->operation == SF_CVAR_REGISTER)
                register_row(table, &rows.rows[i]);
            else if (rows.rows[i].mirror)
                update(table, rows.rows[i].mirror);
        return NO_CVAR;
    }
}

static void clear_modified(Table *table) {
    table->modified_flags = 0;
    for (int32_t handle = table->first; handle < table->count; handle++)
        table->details[handle].modified = 0;
}

static void report_step(const Table *table, const sf_cvar_report *report, int32_t result) {
    for (int32_t handle = table->count - 1; handle >= table->first; handle--) {
        const Details *details = &table->details[handle];
        const sf_cvar *cvar = &table->values[handle];
        report->cvar(report->context,
                     &(sf_cvar_state){handle, details->name, cvar->string, details->default_string,
                                      details->latched_string, details->flags, details->modified,
                                      cvar->modification_count, cvar->value, cvar->integer});
    }
    report->step_done(report->context, result, table->count, table->modified_flags);
}

// Without a game, each step is its own one row.
static void run_script(const sf_console *console, const sf_cvar_report *report,
                       const sf_cvar_script *script, const Rows *game) {
    Table table; // too large to clear for each case
    table.console = console;
    table.failed = false;
    table.cheats = script->cheats;
    table.modified_flags = 0;
    table.first = table.count = script->empty_slots;
    memset(table.values, 0, (size_t)table.first * sizeof *table.values);
    for (int32_t i = 0; i < script->step_count; i++) {
        const sf_cvar_step *step = &script->steps[i];
        if (step->clear_modified)
            clear_modified(&table);
        sf_game_cvar row = {step->mirror, step->name, step->value, step->flags};
        int32_t result = run_step(&table, step, game ? *game : (Rows){&row, 1});
        if (table.failed)
            return;
        report_step(&table, report, result);
    }
}

void slicefuzz_cvar_register(const sf_console *console, const sf_cvar_report *report,
                             const sf_cvar_script *script) {
    run_script(console, report, script, NULL);
}

void slicefuzz_qvm_registry(const sf_console *console, const sf_cvar_report *report,
                            const sf_cvar_script *script, const sf_game_cvar *rows,
                            int32_t row_count) {
    run_script(console, report, script, &(Rows){rows, row_count});
}
