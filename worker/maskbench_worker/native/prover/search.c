/* Goes through the sets of probes of one size in each group, the sets of early probes first. */
#include "search.h"

double prove_count_tuples(Prover *p, uint32_t size) {
    double total = 0;
    EACH (group, search_of(p)->groups) {
        double tuples = group->count >= size;
        for (uint32_t k = 0; k < size && tuples; k++) tuples *= (group->count - k) / (k + 1.0);
        total += tuples;
    }
    return total;
}

static Tuple described(const Prover *p, const Target *const *targets, unsigned size) {
    Tuple tuple = {0};
    for (unsigned k = 0; k < size; k++) {
        if (targets[k]->is_output) tuple.outputs[tuple.output_count++] = targets[k]->number;
        else tuple.probes[tuple.probe_count++] = targets[k]->number;
    }
    EACH (share, search_of(p)->needed_shares) {
        uint32_t at = 0;
        while (at < tuple.share_count && tuple.shares[at] != *share) at++;
        if (at == tuple.share_count && at < 2 * MAX_SHARES) tuple.shares[tuple.share_count++] = *share;
    }
    return tuple;
}

/* False once there is no point in going on. */
static bool search_group(Prover *p, const Group *group, uint32_t size) {
    const Target *first = search_of(p)->targets.at + group->first, *chosen[MAX_SHARES + 1];
    for (uint32_t k = 0; k < size; k++) chosen[k] = first + k;
    chosen[size] = first + group->count;
    for (;;) {
        Judgement judgement = judge(p, chosen, size);
        p->found.tuples++;
        if (judgement == LEAKING) return PUSH(p, p->found.leaks, described(p, chosen, size)), false;
        if (judgement == DOUBTFUL) PUSH(p, p->found.doubts, described(p, chosen, size));
        if (p->found.doubts.count == MAX_DOUBTS) return false;
        uint32_t k = 0;
        for (; k < size && chosen[k] + 1 == chosen[k + 1]; k++) chosen[k] = first + k;
        if (k == size) return true;
        chosen[k]++;
    }
}

Ending prove_search(Prover *p, uint32_t size, uint64_t max_work) {
    ENTER(p);
    p->max_work = max_work, p->found.leaks.count = p->found.doubts.count = 0;
    EACH (group, search_of(p)->groups)
        if (group->count >= size && !search_group(p, group, size)) break;
    return DONE;
}
