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

/* Each is a symbol, since assembly may call it. */
#define MB_INCREMENTAL(name) \
    typedef mb_sponge name##incctx; \
    void name##_inc_init(mb_sponge *state); \
    void name##_inc_absorb(mb_sponge *state, const uint8_t *input, size_t size); \
    void name##_inc_ctx_clone(mb_sponge *copy, const mb_sponge *state); \
    void name##_inc_ctx_release(mb_sponge *state);

#define MB_SHAKE(name) \
    MB_INCREMENTAL(name) \
    typedef mb_sponge name##ctx; \
    void name##_inc_finalize(mb_sponge *state); \
    void name##_inc_squeeze(uint8_t *output, size_t size, mb_sponge *state); \
    void name##_absorb(mb_sponge *state, const uint8_t *input, size_t size); \
    void name##_squeezeblocks(uint8_t *output, size_t blocks, mb_sponge *state); \
    void name##_ctx_clone(mb_sponge *copy, const mb_sponge *state); \
    void name##_ctx_release(mb_sponge *state); \
    void name(uint8_t *output, size_t output_size, const uint8_t *input, size_t size);

#define MB_SHA3(name) \
    MB_INCREMENTAL(name) \
    void name##_inc_finalize(uint8_t *digest, mb_sponge *state); \
    void name(uint8_t *digest, const uint8_t *input, size_t size);

MB_SHAKE(shake128)
MB_SHAKE(shake256)
MB_SHA3(sha3_256)
MB_SHA3(sha3_384)
MB_SHA3(sha3_512)

#undef MB_INCREMENTAL
#undef MB_SHAKE
#undef MB_SHA3

#endif
