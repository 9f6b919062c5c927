/* lib/sha3.c takes whole lanes, so the bytes that are left over wait here. */
#include <fips202.h>

#include <sha3.h>

#define LANE_BYTES 8

typedef struct {
    mb_sha3 lanes;
    uint8_t lane[LANE_BYTES];
    /* The bytes of `lane` that are absorbed, or squeezed, so far. 0 between two lanes. */
    unsigned used;
} byte_sponge;

_Static_assert(sizeof(byte_sponge) <= sizeof(mb_sponge), "mb_sponge must hold a byte_sponge");

void mb_sponge_start(mb_sponge *opaque, unsigned rate) {
    byte_sponge *sponge = (byte_sponge *)opaque;

    mb_sha3_start(&sponge->lanes, rate);
    sponge->used = 0;
}

static void absorb_byte(byte_sponge *sponge, uint8_t byte) {
    sponge->lane[sponge->used] = byte;
    sponge->used = (sponge->used + 1) % LANE_BYTES;
    if (!sponge->used) mb_sha3_absorb(&sponge->lanes, sponge->lane, LANE_BYTES);
}

void mb_sponge_absorb(mb_sponge *opaque, const uint8_t *input, size_t size) {
    byte_sponge *sponge = (byte_sponge *)opaque;

    for (; size && sponge->used; size--) absorb_byte(sponge, *input++);
    size_t whole = size - size % LANE_BYTES;
    mb_sha3_absorb(&sponge->lanes, input, whole);
    while (whole < size) absorb_byte(sponge, input[whole++]);
}

void mb_sponge_finish(mb_sponge *opaque, uint8_t ending) {
    byte_sponge *sponge = (byte_sponge *)opaque;

    absorb_byte(sponge, ending);
    while (sponge->used) absorb_byte(sponge, 0);
    mb_sha3_end_padding(&sponge->lanes);
}

static uint8_t squeeze_byte(byte_sponge *sponge) {
    unsigned next = sponge->used;

    if (!next) mb_sha3_squeeze(&sponge->lanes, sponge->lane, LANE_BYTES);
    sponge->used = (next + 1) % LANE_BYTES;
    return sponge->lane[next];
}

void mb_sponge_squeeze(mb_sponge *opaque, uint8_t *output, size_t size) {
    byte_sponge *sponge = (byte_sponge *)opaque;

    for (; size && sponge->used; size--) *output++ = squeeze_byte(sponge);
    size_t whole = size - size % LANE_BYTES;
    mb_sha3_squeeze(&sponge->lanes, output, whole);
    while (whole < size) output[whole++] = squeeze_byte(sponge);
}

void mb_sponge_hash(uint8_t *output, size_t output_size, const uint8_t *input, size_t size, unsigned rate,
                    uint8_t ending) {
    mb_sponge sponge;

    mb_sponge_start(&sponge, rate);
    mb_sponge_absorb(&sponge, input, size);
    mb_sponge_finish(&sponge, ending);
    mb_sponge_squeeze(&sponge, output, output_size);
}

/* Symbols of their own, so that the check of ML-DSA's internal interface can come between. */
#define ABSORBS(name) __typeof__(mb_sponge_absorb) name __attribute__((alias("mb_sponge_absorb")))
ABSORBS(shake128_inc_absorb);
ABSORBS(shake256_inc_absorb);
ABSORBS(sha3_256_inc_absorb);
ABSORBS(sha3_384_inc_absorb);
ABSORBS(sha3_512_inc_absorb);
