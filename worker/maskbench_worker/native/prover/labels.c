/* Gives each word its share index, and finds the kernels. A poor guess here fails a check later, and proves nothing. */
#include "composition.h"

void blame(Prover *p, uint32_t word, Fault fault) {
    if (!tag_at(p, word)->fault) tag_at(p, word)->fault = fault;
    if (!p->found.fault || word < p->found.faulty_word) p->found.fault = fault, p->found.faulty_word = word;
}

void add_link(Prover *p, uint32_t kernel, uint32_t first, uint32_t second, unsigned index) {
    Link link = {{first, second}, kernel_at(p, kernel)->links, index};
    kernel_at(p, kernel)->links = PUSH(p, composition_of(p)->links, link);
}

/* Only what a probe, an output or a note depends on is live, and only live words count as users. */
static void count_users(Prover *p, bool with_outputs) {
    EACH (probe, p->found.probes) tag_at(p, probe->old)->marks = tag_at(p, probe->new)->marks = LIVE;
    EACH (note, p->found.declared) tag_at(p, note->word)->marks = LIVE;
    if (with_outputs)
        EACH (output, p->found.outputs) tag_at(p, output->word)->marks = LIVE;
    for (uint32_t number = p->found.words.count; --number;) {
        const Word *word = word_at(p, number);
        if (!tag_at(p, number)->marks || is_leaf(word) || is_constant(word)) continue;
        tag_at(p, word->a)->users++, tag_at(p, word->a)->marks = LIVE;
        tag_at(p, word->b)->users++, tag_at(p, word->b)->marks = LIVE;
    }
}

/* The random words behind a drawn share are shares of its index too. */
static void label_draw(Prover *p, const Note *note) {
    Numbers *stack = &composition_of(p)->stack;
    if (word_at(p, note->word)->taint & FROM_SHARE) return blame(p, note->word, SHARED_DRAW);
    for (stack->count = 0, PUSH(p, *stack, note->word); stack->count;) {
        uint32_t number = stack->at[--stack->count];
        const Word word = *word_at(p, number);
        uint8_t *index = &p->found.indices.at[number];
        if (!(word.taint & FROM_MASK) || *index == note->index) continue;
        if (*index != FREE) return blame(p, note->word, SHARED_DRAW);
        *index = note->index;
        if (!is_leaf(&word)) PUSH(p, *stack, word.a), PUSH(p, *stack, word.b);
    }
}

static void mark_sum(Prover *p, const Note *note) {
    Numbers *stack = &composition_of(p)->stack;
    tag_at(p, note->word)->note = note->kind, tag_at(p, note->word)->note_index = note->index;
    for (stack->count = 0, PUSH(p, *stack, note->word); stack->count;) {
        uint32_t number = stack->at[--stack->count];
        const Word word = *word_at(p, number);
        if (word.op != W_XOR || word_at(p, word.a)->op == W_MASK || word_at(p, word.b)->op == W_MASK) continue;
        if (number != note->word && tag_at(p, number)->users != 1) continue;
        tag_at(p, number)->marks |= MAY_OPEN;
        PUSH(p, *stack, word.a), PUSH(p, *stack, word.b);
    }
}

static bool is_made_of_masks(const Prover *p, uint32_t number) {
    return index_of(p, number) == FREE && word_at(p, number)->taint & FROM_MASK;
}

/* The operand through which a bitwise word has its index, if the other has none. */
static uint32_t carrier_of(const Prover *p, const Word *word) {
    if (!is_bitwise(word) || (index_of(p, word->a) == FREE) == (index_of(p, word->b) == FREE)) return 0;
    return index_of(p, word->a) == FREE ? word->b : word->a;
}

/* The mask that was added to a word, with at most a few bitwise steps on constants since. Or 0. */
static uint32_t mask_over(const Prover *p, uint32_t number, uint32_t *sum) {
    for (uint32_t carrier, depth = 0; depth < 4 && (carrier = carrier_of(p, word_at(p, number))); depth++) {
        uint32_t mask = word_at(p, number)->a ^ word_at(p, number)->b ^ carrier;
        if (word_at(p, number)->op == W_XOR && is_made_of_masks(p, mask)) {
            for (const Word *word; !is_leaf(word = word_at(p, mask));)
                mask = !is_made_of_masks(p, word->a) || (is_made_of_masks(p, word->b) && word->b > word->a) ? word->b
                                                                                                            : word->a;
            return *sum = number, is_uniform_mask(word_at(p, mask)) && index_of(p, mask) == FREE ? mask : 0;
        }
        number = carrier;
    }
    return 0;
}

/* Takes `blinded` over to the index `to`. */
static Fault cross(Prover *p, uint32_t blinded, unsigned to) {
    uint32_t sum, mask = mask_over(p, blinded, &sum);
    unsigned from = index_of(p, blinded);
    if (!mask) return UNMASKED_MEETING;
    if (!tag_at(p, mask)->kernel)
        tag_at(p, mask)->kernel = PUSH(p, composition_of(p)->kernels, (Kernel){.word = mask, .sides = {from, to}});
    const uint32_t number = tag_at(p, mask)->kernel;
    const Kernel *kernel = kernel_at(p, number);
    if (kernel->is_unmasking || (1ull << from | 1ull << to) != (1ull << kernel->sides[0] | 1ull << kernel->sides[1]))
        return SHARED_MASK;
    for (;; blinded = carrier_of(p, word_at(p, blinded))) {
        if (tag_at(p, blinded)->kernel && tag_at(p, blinded)->kernel != number) return SHARED_MASK;
        tag_at(p, blinded)->kernel = number;
        if (blinded == sum) return SOUND;
    }
}

static unsigned meet(Prover *p, uint32_t number, uint32_t blinded, unsigned to) {
    if (!(tag_at(p, number)->marks & LIVE)) return MIXED;
    Fault fault = cross(p, blinded, to);
    return fault ? (blame(p, number, fault), MIXED) : to;
}

/* Zeros that pad a sharing stand in for shares. What they make with masks belongs to the index that they hint at. */
static unsigned with_hint(Prover *p, uint32_t number, uint32_t other, unsigned hint) {
    uint32_t sum;
    unsigned index = index_of(p, other);
    if (hint >= FREE || index == hint) return index;
    if (index == FREE) return is_made_of_masks(p, other) ? hint : FREE;
    return mask_over(p, other, &sum) ? meet(p, number, other, hint) : index;
}

/* Where both inputs of a multiplication were padded with zeros, its result is a share made of masks alone. In the next
 * multiplication that takes a masked word over to its index, which shows only in what the product is added to. */
static unsigned with_padding(Prover *p, uint32_t number) {
    Composition *c = composition_of(p);
    const Word *word = word_at(p, number);
    uint32_t sum, carrier = carrier_of(p, word), padding = word->a ^ word->b ^ carrier;
    uint32_t mask = is_made_of_masks(p, padding) ? mask_over(p, carrier, &sum) : 0;
    if (!mask || padding == mask) return index_of(p, carrier);
    if (!c->destinations.count) return c->has_met_padding = true, FREE;
    unsigned to = c->destinations.at[number];
    return to == FREE || to == index_of(p, carrier) ? index_of(p, carrier) : meet(p, number, carrier, to);
}

static void trace_destinations(Prover *p, bool with_outputs) {
    Composition *c = composition_of(p);
    ZEROS(p, c->destinations, p->found.words.count);
    uint8_t *to = memset(c->destinations.at, FREE, c->destinations.count);
    if (with_outputs)
        EACH (output, p->found.outputs) to[output->word] = output->index;
    for (uint32_t number = p->found.words.count; --number;) {
        const Word *word = word_at(p, number);
        unsigned index = index_of(p, number) < FREE ? index_of(p, number) : to[number];
        if (index < FREE && !is_leaf(word) && !is_constant(word) && word->op != W_AND)
            to[word->a] = to[word->b] = index;
    }
}

/* A masked word with no other use was on its way to another index, where a zero dropped it. It hints at nothing. */
static unsigned hint_of_constant(const Prover *p, const Word *word) {
    uint32_t sum, operands[] = {word->a, word->b};
    unsigned hint = FREE;
    for (const uint32_t *operand = operands; operand < operands + 2; operand++) {
        unsigned index = p->found.indices.at[*operand];
        if (index >= FREE) continue;
        bool is_hint = is_constant(word_at(p, *operand));
        if (!is_hint && !tag_at(p, *operand)->users && mask_over(p, *operand, &sum))
            tag_at(p, *operand)->marks |= IS_DROPPED;
        else if (hint == FREE || (is_hint && !is_constant(word_at(p, word->a)))) hint = index;
    }
    return hint;
}

static unsigned index_from_operands(Prover *p, uint32_t number) {
    const Word word = *word_at(p, number);
    unsigned left = index_of(p, word.a), right = index_of(p, word.b);
    if (is_constant(&word)) return hint_of_constant(p, &word);
    if (left == MIXED || right == MIXED) return MIXED;
    if (left == OPEN || right == OPEN) return OPEN;
    if (is_constant(word_at(p, word.a))) return with_hint(p, number, word.b, p->found.indices.at[word.a]);
    if (is_constant(word_at(p, word.b))) return with_hint(p, number, word.a, p->found.indices.at[word.b]);
    bool has_masks = is_made_of_masks(p, word.a) || is_made_of_masks(p, word.b);
    if (tag_at(p, number)->marks & MAY_OPEN && left != right && (has_masks || (left < FREE && right < FREE)))
        return OPEN;
    if (word.op == W_AND && (left == FREE) != (right == FREE)) return with_padding(p, number);
    if (left == FREE || right == FREE || left == right) return left < right ? left : right;
    uint32_t sum;
    if (mask_over(p, word.a, &sum) > mask_over(p, word.b, &sum)) return meet(p, number, word.a, right);
    return meet(p, number, word.b, left);
}

static void assign_index(Prover *p, uint32_t number) {
    const Word *word = word_at(p, number);
    const Tag *tag = tag_at(p, number);
    uint8_t *index = &p->found.indices.at[number];
    if (word->op == W_SHARE) {
        const Share *share = &p->found.shares.at[word->a];
        *index = share->traits & IS_PLAIN ? MIXED : share->index;
        if (*index == MIXED && tag->marks & LIVE) blame(p, number, PLAIN_SECRET);
    } else if (!is_leaf(word)) *index = index_from_operands(p, number);
    if (tag->note && *index == OPEN) {
        *index = tag->note == PUBLIC_VALUE ? FREE : tag->note_index;
        gather_unmasking(p, number, *index);
    }
}

INLINE uint32_t larger(uint32_t one, uint32_t other) { return one > other ? one : other; }

/* A word with an operand inside a crossing is inside it too, or leaves it on one side. */
static Fault follow_crossing(Prover *p, uint32_t number, uint32_t inside, uint32_t other) {
    const uint32_t kernel = tag_at(p, inside)->kernel;
    const unsigned index = index_of(p, number);
    const bool is_local = tag_at(p, other)->kernel == kernel || tag_at(p, other)->newest < kernel;
    const bool is_exact = is_local && is_bitwise(word_at(p, number));
    Tag *tag = tag_at(p, number);
    if (tag->kernel != kernel && (tag->kernel || (is_in_crossing(p, other) && tag_at(p, other)->kernel != kernel)))
        return SHARED_MASK;
    if (tag->kernel || index == FREE) return tag->kernel = kernel, is_exact ? SOUND : SHARED_MASK;
    if (index != kernel_at(p, kernel)->sides[0] && index != kernel_at(p, kernel)->sides[1]) return SHARED_MASK;
    if (is_exact && tag->marks & IS_DROPPED) tag->kernel = kernel;
    else if (is_exact) add_link(p, kernel, number, 0, index);
    else add_link(p, kernel, inside, is_in_crossing(p, other) ? other : 0, index);
    return SOUND;
}

/* Every kernel must take only what earlier ones give. */
static void place_in_order(Prover *p, uint32_t number) {
    const Word word = *word_at(p, number);
    Tag *tag = tag_at(p, number);
    if (!(tag->marks & LIVE) || is_constant(&word) || index_of(p, number) == MIXED) return;
    if (!is_leaf(&word)) {
        uint32_t inside = is_in_crossing(p, word.a) ? word.a : word.b, other = word.a ^ word.b ^ inside;
        Fault fault = is_in_crossing(p, inside) ? follow_crossing(p, number, inside, other) : SOUND;
        for (unsigned k = 0; k < 2; k++) {
            const Tag *operand = tag_at(p, k ? word.b : word.a);
            if (tag->kernel && operand->kernel != tag->kernel && operand->newest >= tag->kernel) fault = SHARED_MASK;
            tag->newest = larger(tag->newest, operand->newest);
        }
        if (fault) blame(p, number, fault);
    }
    tag->newest = larger(tag->newest, tag->kernel);
}

static void assign_indices(Prover *p, bool with_outputs) {
    Composition *c = composition_of(p);
    const uint32_t count = p->found.words.count;
    ZEROS(p, c->kernels, 1);
    ZEROS(p, c->links, 1);
    ZEROS(p, c->tags, count);
    ZEROS(p, p->found.indices, count);
    memset(p->found.indices.at, FREE, count);
    p->found.fault = SOUND;
    count_users(p, with_outputs);
    EACH (note, p->found.declared) note->kind == DRAWN_SHARE ? label_draw(p, note) : mark_sum(p, note);
    for (uint32_t number = 1; number < count; number++) assign_index(p, number);
}

void label_words(Prover *p, bool with_outputs) {
    assign_indices(p, with_outputs);
    /* That first attempt has left some words without their index, so it is only a guide. */
    if (composition_of(p)->has_met_padding) trace_destinations(p, with_outputs), assign_indices(p, with_outputs);
    for (uint32_t number = 1; number < p->found.words.count; number++) place_in_order(p, number);
}
