/* Adds the shares digit by digit in a mixed radix whose radices multiply to q, so that dropping the
 * last carry reduces modulo q. Each chunk's function turns its digit into digit * weight, and masked
 * adders sum those terms into the binary value. */
#include "a2b_modp.h"
#include "add.h"
#include "one_hot.h"
#include "radices.h"

/* Takes the lowest digit off the shares in `rests`, and replaces each register with its carry. */
static void convert_chunk(uint32_t *terms, uint32_t *rests, uint32_t *registers, unsigned count,
                          const chunk *lowest)
{
    const unsigned radix = lowest->radix, reciprocal = lowest->reciprocal;
    uint32_t weighted[MAX_RADIX], hot[NSHARES];

    for (unsigned digit = 0; digit < radix; digit++)
        weighted[digit] = digit * lowest->weight;
    for (; count; count--, terms += NSHARES, rests += NSHARES, registers += NSHARES) {
        mb_copy(hot, registers, NSHARES);
        MB_FOR_SHARES(i, NSHARES) {
            uint32_t quotient = (uint64_t)rests[i] * reciprocal >> 32;
            mb_one_hot_rotate(hot, rests[i] - quotient * radix);
            rests[i] = quotient;
        }
        MB_FOR_SHARES(i, NSHARES) {
            terms[i] = mb_one_hot_apply(hot[i], radix, weighted);
            registers[i] = mb_one_hot_carry_in_radix(hot[i], radix);
        }
    }
}

void mb_a2b_modp(uint32_t *z, const uint32_t *x, size_t count)
{
    uint32_t rests[MB_WORDS(MB_BLOCK)], registers[MB_WORDS(MB_BLOCK)], terms[MB_WORDS(MB_BLOCK)];

    for (size_t first = 0; first < count; first += MB_BLOCK) {
        unsigned values = mb_min(count - first, MB_BLOCK);
        uint32_t *sums = MB_AT(z, first);

        mb_copy_words(rests, MB_AT(x, first), values);
        for (unsigned value = 0; value < values; value++)
            mb_one_hot_start(MB_AT(registers, value));
        convert_chunk(sums, rests, registers, values, &chunks[0]);
        for (unsigned index = 1; index < CHUNKS; index++) {
            convert_chunk(terms, rests, registers, values, &chunks[index]);
            mb_add(sums, sums, terms, values, MB_Q_BITS, NSHARES);
        }
    }
}
