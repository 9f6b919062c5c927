/* SHA-3 and SHAKE (FIPS 202) under the names of mupq and PQClean, for a scheme folder that has no
 * common/ beside it. Sizes are in bytes, and may be any. */
#ifndef MB_FIPS202_H
#define MB_FIPS202_H

#include <stddef.h>
#include <stdint.h>

#define SHAKE128_RATE 168
#define SHAKE256_RATE 136
#define SHA3_256_RATE 136
#define SHA3_384_RATE 104
#define SHA3_512_RATE 72

/* Bytes, so that the caller may copy one and the compiler assumes nothing of what is in it. */
typedef struct {
    unsigned char opaque[224] __attribute__((aligned(8)));
} mb_sponge;

void mb_sponge_start(mb_sponge *sponge, unsigned rate);
void mb_sponge_absorb(mb_sponge *sponge, const uint8_t *input, size_t size);
/* `ending` has the domain bits and the first bit of the padding. */
void mb_sponge_finish(mb_sponge *sponge, uint8_t ending);
void mb_sponge_squeeze(mb_sponge *sponge, uint8_t *output, size_t size);
void mb_sponge_hash(uint8_t *output, size_t output_size, const uint8_t *input, size_t size, unsigned rate,
                    uint8_t ending);

#define MB_INCREMENTAL(name, rate) \
    typedef mb_sponge name##incctx; \
    void name##_inc_absorb(mb_sponge *state, const uint8_t *input, size_t size); \
    static inline void name##_inc_init(mb_sponge *state) { mb_sponge_start(state, rate); } \
    static inline void name##_inc_ctx_clone(mb_sponge *copy, const mb_sponge *state) { *copy = *state; } \
    static inline void name##_inc_ctx_release(mb_sponge *state) { (void)state; }

#define MB_SHAKE(name, rate) \
    MB_INCREMENTAL(name, rate) \
    typedef mb_sponge name##ctx; \
    static inline void name##_inc_finalize(mb_sponge *state) { mb_sponge_finish(state, 0x1f); } \
    static inline void name##_inc_squeeze(uint8_t *output, size_t size, mb_sponge *state) { \
        mb_sponge_squeeze(state, output, size); \
    } \
    static inline void name##_absorb(mb_sponge *state, const uint8_t *input, size_t size) { \
        mb_sponge_start(state, rate); \
        mb_sponge_absorb(state, input, size); \
        mb_sponge_finish(state, 0x1f); \
    } \
    static inline void name##_squeezeblocks(uint8_t *output, size_t blocks, mb_sponge *state) { \
        mb_sponge_squeeze(state, output, blocks * (rate)); \
    } \
    static inline void name##_ctx_clone(mb_sponge *copy, const mb_sponge *state) { *copy = *state; } \
    static inline void name##_ctx_release(mb_sponge *state) { (void)state; } \
    static inline void name(uint8_t *output, size_t output_size, const uint8_t *input, size_t size) { \
        mb_sponge_hash(output, output_size, input, size, rate, 0x1f); \
    }

#define MB_SHA3(name, rate, digest_size) \
    MB_INCREMENTAL(name, rate) \
    static inline void name##_inc_finalize(uint8_t *digest, mb_sponge *state) { \
        mb_sponge_finish(state, 0x06); \
        mb_sponge_squeeze(state, digest, digest_size); \
    } \
    static inline void name(uint8_t *digest, const uint8_t *input, size_t size) { \
        mb_sponge_hash(digest, digest_size, input, size, rate, 0x06); \
    }

MB_SHAKE(shake128, SHAKE128_RATE)
MB_SHAKE(shake256, SHAKE256_RATE)
MB_SHA3(sha3_256, SHA3_256_RATE, 32)
MB_SHA3(sha3_384, SHA3_384_RATE, 48)
MB_SHA3(sha3_512, SHA3_512_RATE, 64)

#undef MB_INCREMENTAL
#undef MB_SHAKE
#undef MB_SHA3

#endif
