/* Attributes costs to a tree of calls. Its size is capped, so memory does not grow with the run. */
#ifndef MB_CALLTREE_H
#define MB_CALLTREE_H

#include "block.h"

enum { MAX_CALL_NODES = 1 << 15, MAX_TREE_DEPTH = 48, MAX_FRAMES = 1 << 12 };

typedef struct {
    uint32_t first_child, next_sibling, function, depth;
} NodeLinks;

typedef struct {
    uint32_t current, function; /* a node, and the function that is running */
    uint32_t count, depth;
    Totals charged;
    Frame frames[MAX_FRAMES];
    CallNode nodes[MAX_CALL_NODES];
    NodeLinks links[MAX_CALL_NODES];
} CallTree;

CallTree *calltree_create(uint32_t entry, const Totals *totals);
/* Gives the current node what has been spent since the last time. */
void calltree_charge(CallTree *tree, const Totals *totals);
void calltree_call(CallTree *tree, const Totals *totals, const Block *to, uint32_t return_to, uint32_t sp);
/* A return, a tail call, or a jump that is neither. */
void calltree_jump(CallTree *tree, const Totals *totals, const Block *to, bool indirect, uint32_t sp);
void calltree_leave_handler(CallTree *tree, const Totals *totals);

#endif
