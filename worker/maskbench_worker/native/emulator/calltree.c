#include "calltree.h"

enum { ROOT = 0, NO_CHILD = 0 };
static const uint32_t NOT_YET_KNOWN = UINT32_MAX;

CallTree *calltree_create(uint32_t entry, const Totals *totals) {
    CallTree *tree = allocate(1, sizeof *tree);
    tree->nodes[ROOT] = (CallNode){.entry = entry, .calls = 1};
    tree->function = tree->links[ROOT].function = NOT_YET_KNOWN;
    tree->count = 1;
    tree->charged = *totals;
    return tree;
}

void calltree_charge(CallTree *tree, const Totals *totals) {
    Totals *own = &tree->nodes[tree->current].own;
    own->cycles += totals->cycles - tree->charged.cycles;
    own->instructions += totals->instructions - tree->charged.instructions;
    own->random_words += totals->random_words - tree->charged.random_words;
    own->rng_wait_cycles += totals->rng_wait_cycles - tree->charged.rng_wait_cycles;
    tree->charged = *totals;
}

/* Counts a call from the current node. Direct recursion shares a node, and a call that the tree has
 * no room for stays with its caller. */
static void descend(CallTree *tree, uint32_t entry, uint32_t function) {
    uint32_t parent = tree->current, node = parent;
    if (tree->nodes[parent].entry != entry) {
        node = tree->links[parent].first_child;
        while (node != NO_CHILD && tree->nodes[node].entry != entry) node = tree->links[node].next_sibling;
        if (node == NO_CHILD) {
            NodeLinks *above = &tree->links[parent];
            if (tree->count == MAX_CALL_NODES || above->depth == MAX_TREE_DEPTH) return;
            node = tree->count++;
            tree->nodes[node] = (CallNode){.entry = entry, .parent = parent};
            tree->links[node] = (NodeLinks){NO_CHILD, above->first_child, function, above->depth + 1};
            above->first_child = node;
        }
    }
    tree->nodes[tree->current = node].calls++;
}

void calltree_call(CallTree *tree, const Totals *totals, const Block *to, uint32_t return_to, uint32_t sp) {
    uint32_t caller = tree->current;
    calltree_charge(tree, totals);
    tree->function = to->function;
    /* BL also serves as a long jump inside a function. */
    if (to->function && to->function == tree->links[caller].function && to->start != to->function) return;
    if (tree->depth == MAX_FRAMES) return;
    descend(tree, to->start, to->function);
    tree->frames[tree->depth++] = (Frame){return_to, sp, caller, tree->current};
}

/* Leaves the frames that this jump returns from, or unwinds as longjmp does. */
static bool returns(CallTree *tree, uint32_t target, uint32_t sp) {
    uint32_t depth = tree->depth;
    while (depth && tree->frames[depth - 1].sp < sp) depth--;
    if (depth && tree->frames[depth - 1].return_to == target && tree->frames[depth - 1].sp == sp) depth--;
    if (depth == tree->depth) return false;
    tree->current = tree->frames[tree->depth = depth].caller;
    return true;
}

/* Functions that tail-call each other in a circle go back to their nodes. */
static void tail_call(CallTree *tree, const Block *to) {
    uint32_t top = tree->depth ? tree->frames[tree->depth - 1].callee : ROOT, node = tree->current;
    while (tree->links[node].function != to->function && node != top && node != ROOT) node = tree->nodes[node].parent;
    if (tree->links[node].function != to->function) {
        descend(tree, to->function ? to->function : to->start, to->function);
        return;
    }
    tree->nodes[tree->current = node].calls += to->start == to->function;
}

void calltree_jump(CallTree *tree, const Totals *totals, const Block *to, bool indirect, uint32_t sp) {
    calltree_charge(tree, totals);
    if (tree->function == NOT_YET_KNOWN) tree->links[ROOT].function = to->function;
    else if (!(indirect && returns(tree, to->start, sp)) && to->function != tree->function) tail_call(tree, to);
    tree->function = to->function;
}

void calltree_leave_handler(CallTree *tree, const Totals *totals) {
    calltree_charge(tree, totals);
    if (tree->depth) tree->current = tree->frames[--tree->depth].caller;
    tree->function = tree->links[tree->current].function;
}
