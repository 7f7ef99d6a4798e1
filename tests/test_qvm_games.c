// Real games' bytecode, which the user puts in ~/.cache/slicefuzz/qvm.
#include "packs/urt/qvm/cvars.h"
#include "packs/urt/qvm/uses.h"
#include "tests/support/games.h"

static Qvm *open_or_skip(const char *name) {
    const char *path = real_game(name);
    g_autoptr(GError) error = NULL;
    Qvm *qvm = qvm_open(path, &error);
    if (!qvm)
        fail_msg("%s", error->message);
    return qvm;
}

static QvmCvars *find_table(const Qvm *qvm, uint32_t rows, int32_t count_address,
                            int32_t registration, int32_t update) {
    g_autoptr(GError) error = NULL;
    QvmCvars *cvars = qvm_cvars_find(qvm, &error);
    assert_string_equal(error ? error->message : "", "");
    assert_int_equal(cvars->address, 4);
    assert_int_equal(cvars->stride, 28);
    assert_int_equal(cvars->row_count, rows);
    assert_int_equal(cvars->count_address, count_address);
    assert_int_equal(cvars->registration, registration);
    assert_int_equal(cvars->update, update);
    return cvars;
}

static const QvmCvar *find_row(const QvmCvars *cvars, const char *name, const char *default_value,
                               uint32_t flags) {
    uint32_t index = 0;
    while (index < cvars->row_count && strcmp(cvars->rows[index].name, name) != 0)
        index++;
    if (index == cvars->row_count)
        fail_msg("no row is named %s", name);
    assert_string_equal(cvars->rows[index].default_value, default_value);
    assert_int_equal(cvars->rows[index].flags, flags);
    return &cvars->rows[index];
}

static void invasion(void **state) {
    (void)state;
    g_autoptr(Qvm) qvm = open_or_skip("invasion-qagame.qvm");
    g_autofree QvmCvars *cvars = find_table(qvm, 51, 1432, 483, 603);
    const QvmCvar *gametype = find_row(cvars, "g_gametype", "5", 38);
    assert_ptr_equal(qvm_cvars_owner(cvars, 112744), gametype);
    g_autoptr(GArray) updates = qvm_find_callers(qvm, QVM_TRAP_TARGET(QVM_TRAP_CVAR_UPDATE), NULL);
    assert_int_equal(updates->len, 17);
    assert_int_equal(g_array_index(updates, QvmUse, 0).instruction, 625);
}

static void check_auth_rows(const QvmCvars *cvars) {
    assert_int_equal(find_row(cvars, "auth", "0", 68)->mirror, 35003848);
    assert_int_equal(find_row(cvars, "auth_enable", "1", 1)->mirror, 35003256);
    find_row(cvars, "auth_status", "init", 68);
    find_row(cvars, "auth_cheaters", "1", 1);
    find_row(cvars, "auth_tags", "1", 1);
    find_row(cvars, "auth_notoriety", "0", 1);
    find_row(cvars, "auth_groups", "", 1);
    find_row(cvars, "auth_owners", "", 1);
    find_row(cvars, "auth_cmds_friend", "bigtext say", 1);
    find_row(cvars, "auth_cmds_member", "bigtext say map restart", 1);
    find_row(cvars, "auth_cmds_referee",
             "bigtext say map restart swapteams shuffleteams slap reload", 1);
    const QvmCvar *verbosity = find_row(cvars, "auth_verbosity", "1", 1);
    assert_int_equal(verbosity->address, 3420);
    assert_int_equal(verbosity->mirror, 35002960);
    assert_ptr_equal(qvm_cvars_owner(cvars, 35002972), verbosity);
}

// These figures are reported ones: this test has not yet been run against the file.
static void urban_terror(void **state) {
    (void)state;
    g_autoptr(Qvm) qvm = open_or_skip("zUrT43_qvm.pk3");
    g_autofree QvmCvars *cvars = find_table(qvm, 126, 3532, 2677, 2950);
    check_auth_rows(cvars);

    // The figures' "CALL instruction" is taken to be the CALL itself, not the CONST before it.
    static const QvmUse announcers[] = {
        {1264, 1379, QVM_USE_CALL}, {166169, 166744, QVM_USE_CALL}, {174399, 175025, QVM_USE_CALL}};
    g_autoptr(GArray) callers = qvm_find_callers(qvm, 165352, NULL);
    assert_non_null(callers);
    assert_int_equal(callers->len, G_N_ELEMENTS(announcers));
    assert_memory_equal(callers->data, announcers, sizeof announcers);

    g_autoptr(GArray) references = qvm_find_references(qvm, 35002972, NULL);
    assert_int_equal(references->len, 11);
    for (unsigned i = 0; i < references->len; i++) {
        int32_t entry = g_array_index(references, QvmUse, i).function;
        assert_true(entry == 171 || entry == 165352 || entry == 166169 || entry == 171668);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(invasion), cmocka_unit_test(urban_terror)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
