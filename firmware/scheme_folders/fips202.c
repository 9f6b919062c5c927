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

static void sponge_start(mb_sponge *opaque, unsigned rate) {
    byte_sponge *sponge = (byte_sponge *)opaque;

    mb_sha3_start(&sponge->lanes, rate);
    sponge->used = 0;
}

static void absorb_byte(byte_sponge *sponge, uint8_t byte) {
    sponge->lane[sponge->used] = byte;
    sponge->used = (sponge->used + 1) % LANE_BYTES;
    if (!sponge->used) mb_sha3_absorb(&sponge->lanes, sponge->lane, LANE_BYTES);
}

static void sponge_absorb(mb_sponge *opaque, const uint8_t *input, size_t size) {
    byte_sponge *sponge = (byte_sponge *)opaque;

    for (; size && sponge->used; size--) absorb_byte(sponge, *input++);
    size_t whole = size - size % LANE_BYTES;
    mb_sha3_absorb(&sponge->lanes, input, whole);
    while (whole < size) absorb_byte(sponge, input[whole++]);
}

/* `ending` has the domain bits and the first bit of the padding. */
static void sponge_finish(mb_sponge *opaque, uint8_t ending) {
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

static void sponge_squeeze(mb_sponge *opaque, uint8_t *output, size_t size) {
    byte_sponge *sponge = (byte_sponge *)opaque;

    for (; size && sponge->used; size--) *output++ = squeeze_byte(sponge);
    size_t whole = size - size % LANE_BYTES;
    mb_sha3_squeeze(&sponge->lanes, output, whole);
    while (whole < size) output[whole++] = squeeze_byte(sponge);
}

static void sponge_hash(uint8_t *output, size_t output_size, const uint8_t *input, size_t size, unsigned rate,
                        uint8_t ending) {
    mb_sponge sponge;

    sponge_start(&sponge, rate);
    sponge_absorb(&sponge, input, size);
    sponge_finish(&sponge, ending);
    sponge_squeeze(&sponge, output, output_size);
}

#define SHAKE_ENDING 0x1f
#define SHA3_ENDING 0x06

#define INCREMENTAL(name, rate) \
    void name##_inc_init(mb_sponge *state) { sponge_start(state, rate); } \
    void name##_inc_absorb(mb_sponge *state, const uint8_t *input, size_t size) { sponge_absorb(state, input, size); } \
    void name##_inc_ctx_clone(mb_sponge *copy, const mb_sponge *state) { *copy = *state; } \
    void name##_inc_ctx_release(mb_sponge *state) { (void)state; }

#define SHAKE(name, rate) \
    INCREMENTAL(name, rate) \
    void name##_inc_finalize(mb_sponge *state) { sponge_finish(state, SHAKE_ENDING); } \
    void name##_inc_squeeze(uint8_t *output, size_t size, mb_sponge *state) { sponge_squeeze(state, output, size); } \
    void name##_absorb(mb_sponge *state, const uint8_t *input, size_t size) { \
        sponge_start(state, rate); \
        sponge_absorb(state, input, size); \
        sponge_finish(state, SHAKE_ENDING); \
    } \
    void name##_squeezeblocks(uint8_t *output, size_t blocks, mb_sponge *state) { \
        sponge_squeeze(state, output, blocks * (rate)); \
    } \
    void name##_ctx_clone(mb_sponge *copy, const mb_sponge *state) { *copy = *state; } \
    void name##_ctx_release(mb_sponge *state) { (void)state; } \
    void name(uint8_t *output, size_t output_size, const uint8_t *input, size_t size) { \
        sponge_hash(output, output_size, input, size, rate, SHAKE_ENDING); \
    }

#define SHA3(name, rate, digest_size) \
    INCREMENTAL(name, rate) \
    void name##_inc_finalize(uint8_t *digest, mb_sponge *state) { \
        sponge_finish(state, SHA3_ENDING); \
        sponge_squeeze(state, digest, digest_size); \
    } \
    void name(uint8_t *digest, const uint8_t *input, size_t size) { \
        sponge_hash(digest, digest_size, input, size, rate, SHA3_ENDING); \
    }

SHAKE(shake128, SHAKE128_RATE)
SHAKE(shake256, SHAKE256_RATE)
SHA3(sha3_256, SHA3_256_RATE, 32)
SHA3(sha3_384, SHA3_384_RATE, 48)
SHA3(sha3_512, SHA3_512_RATE, 64)
