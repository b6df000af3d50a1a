// Adds three times each thing's amount to its tally. wit-bindgen makes guest.h from wit/guest.wit.
#include "guest.h"

#define ONE 100000

static guest_string_t text(const char *words) {
    guest_string_t string;
    guest_string_set(&string, words);
    return string;
}

// Nothing is freed, because the instance ends with the call.
void exports_bsm_guest_entry_run(guest_string_t *name, exports_bsm_guest_entry_list_value_t *subject) {
    guest_string_t table = text("thing"), field = text("thing.tally"), formula = text("thing.scaled");
    bsm_guest_types_rows_t things;
    bsm_guest_tables_all(bsm_guest_tables_open(&table), false, &things);

    bsm_guest_scripts_value_t values[] = {
        {.tag = BSM_GUEST_TYPES_VALUE_NUMBER, .val.number = 3 * ONE},
        {.tag = BSM_GUEST_TYPES_VALUE_EMPTY},
    };
    bsm_guest_scripts_list_value_t arguments = {values, 2};
    bsm_guest_scripts_script_t scaled = bsm_guest_scripts_open(BSM_GUEST_SCRIPTS_KIND_FORMULA, &formula);
    bsm_guest_scripts_list_fixed_t gains;
    bsm_guest_scripts_evaluate(scaled, &things, &arguments, &gains);

    bsm_guest_fields_field_t tally = bsm_guest_fields_open(&field);
    bsm_guest_fields_list_fixed_t tallies;
    bsm_guest_fields_read_numbers(tally, &things, &tallies);
    for (size_t at = 0; at < tallies.len; at++) {
        tallies.ptr[at] += gains.ptr[at];
    }
    bsm_guest_fields_write_numbers(tally, &things, &tallies);
}
