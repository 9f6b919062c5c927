/* Streams samples into the sums from which t-values are made. Threads share the sums, a chunk at a time. */
#include <sched.h>

#include "tracer.h"

/* Half of the largest sample. Powers taken around it stay small. */
enum { CENTRE = 16 };

static void lock(uint8_t *flag) {
    while (__atomic_test_and_set(flag, __ATOMIC_ACQUIRE)) sched_yield();
}

static void unlock(uint8_t *flag) { __atomic_clear(flag, __ATOMIC_RELEASE); }

/* add_row adds the first four powers of each class's samples, in two's complement. */
#ifdef __AVX2__
/* In each half of the vector, the four sums of its 16 samples. */
INLINE __m256i power_sums(const uint8_t *row, const uint8_t *used) {
    const __m256i ones = _mm256_set1_epi16(1);
    __m256i x = _mm256_sub_epi8(_mm256_load_si256((const __m256i *)row), _mm256_set1_epi8(CENTRE)) &
                _mm256_loadu_si256((const __m256i *)used);
    __m256i even = _mm256_srai_epi16(_mm256_slli_epi16(x, 8), 8), odd = _mm256_srai_epi16(x, 8);
    __m256i even2 = _mm256_mullo_epi16(even, even), odd2 = _mm256_mullo_epi16(odd, odd);
    __m256i first_two =
        _mm256_madd_epi16(_mm256_hadd_epi16(_mm256_add_epi16(even, odd), _mm256_add_epi16(even2, odd2)), ones);
    __m256i third = _mm256_add_epi32(_mm256_madd_epi16(even2, even), _mm256_madd_epi16(odd2, odd));
    __m256i fourth = _mm256_add_epi32(_mm256_madd_epi16(even2, even2), _mm256_madd_epi16(odd2, odd2));
    return _mm256_hadd_epi32(first_two, _mm256_hadd_epi32(third, fourth));
}

INLINE void add_row(uint32_t *sums, const uint8_t *row, const uint8_t *used) {
    __m256i a = power_sums(row, used), b = power_sums(row + HALF, used + HALF);
    __m256i both = _mm256_add_epi32(_mm256_permute2x128_si256(a, b, 0x20), _mm256_permute2x128_si256(a, b, 0x31));
    _mm256_storeu_si256((__m256i *)sums, _mm256_add_epi32(_mm256_loadu_si256((const __m256i *)sums), both));
}
#else
INLINE void add_row(uint32_t *sums, const uint8_t *row, const uint8_t *used) {
    for (unsigned half = 0; half < 2; half++, sums += 4) {
        int32_t first = 0, second = 0, third = 0, fourth = 0;
        for (unsigned i = half * HALF; i < (half + 1) * HALF; i++) {
            int32_t x = (int8_t)((row[i] - CENTRE) & used[i]), square = x * x;
            first += x, second += square, third += square * x, fourth += square * square;
        }
        sums[0] += first, sums[1] += second, sums[2] += third, sums[3] += fourth;
    }
}
#endif

/* The noise of a sample depends on its index alone, so every pass over a trace sees the same. */
INLINE void with_noise(const Recording *r, uint64_t index, const uint8_t *row, float *out) {
    EACH_LANE out[i] = row[i];
    if (!r->noise) return;
    const float *noise = r->noise + mix(r->noise_seed + (r->first + index) * MIX_STEP) % NOISE_WORDS;
    EACH_LANE out[i] += noise[i];
}

typedef double Doubles __attribute__((vector_size(32), aligned(8)));

INLINE void add_powers(double *sums, const float *samples, const uint8_t *used, unsigned powers) {
    double centred[LANES];
    EACH_LANE centred[i] = used[i] ? (double)samples[i] - CENTRE : 0;
    for (unsigned half = 0; half < 2; half++) {
        Doubles totals[6] = {0};
        for (unsigned i = half * HALF; i < (half + 1) * HALF; i += 4) {
            Doubles x = *(const Doubles *)&centred[i], power = x;
            for (unsigned k = 0; k < powers; k++) totals[k] += power, power *= x;
        }
        for (unsigned k = 0; k < powers; k++)
            sums[half * powers + k] += totals[k][0] + totals[k][1] + totals[k][2] + totals[k][3];
    }
}

static void add_chunk(Tracer *t, uint64_t first) {
    const Recording *r = &t->recording;
    uint8_t used[LANES];
    float samples[LANES];
    EACH_LANE used[i] = i % HALF < r->used[i / HALF] ? 255 : 0;
    lock(&r->locks[first / CHUNK]);
    for (uint64_t row = 0, index = first; row < t->buffered; row++, index++) {
        if (!r->powers) {
            add_row((uint32_t *)r->sums + 8 * index, t->rows[row], used);
            continue;
        }
        double *sums = (double *)r->sums + 2 * r->powers * index;
        with_noise(r, index, t->rows[row], samples);
        if (r->powers == 4) add_powers(sums, samples, used, 4);
        else add_powers(sums, samples, used, 6);
    }
    unlock(&r->locks[first / CHUNK]);
}

void flush_samples(Tracer *t) {
    const Recording *r = &t->recording;
    if (!t->buffered) return;
    uint64_t taken = t->outcome.samples - r->first, first = (taken < r->count ? taken : r->count) - t->buffered;
    if (r->sums) add_chunk(t, first);
    for (uint32_t row = 0; r->traces && row < t->buffered; row++) {
        float samples[LANES];
        if (!r->wanted[first + row]) continue;
        with_noise(r, first + row, t->rows[row], samples);
        for (unsigned i = 0; i < LANES; i++) r->traces[i * r->stride + t->exported] = samples[i];
        t->exported++;
    }
    t->buffered = 0;
}

typedef float Partners __attribute__((vector_size(4 * PAIR_BLOCK), aligned(4)));
typedef double PartnerSums __attribute__((vector_size(8 * PAIR_BLOCK), aligned(8)));

INLINE void add_partners(const float *own, const float *partners, uint64_t stride, uint32_t lanes, double *sums,
                         double *squares) {
    Partners sum = {0}, square = {0};
    for (uint32_t lane = 0; lane < lanes; lane++) {
        Partners product = *(const Partners *)(partners + lane * stride) * own[lane * stride];
        sum += product, square += product * product;
    }
    *(PartnerSums *)sums += __builtin_convertvector(sum, PartnerSums);
    *(PartnerSums *)squares += __builtin_convertvector(square, PartnerSums);
}

void leak_add_products(const Recording *r, const float *means, const uint64_t *starts, uint64_t samples, double *sums) {
    uint64_t pairs = starts[samples], stride = r->stride;
    for (unsigned lane = 0; lane < LANES; lane++)
        for (uint64_t i = 0; i < stride; i++) r->traces[lane * stride + i] -= means[lane / HALF * stride + i];
    for (uint64_t first = 0; first < samples; first += CHUNK) {
        lock(&r->locks[first / CHUNK]);
        for (unsigned half = 0; half < 2; half++)
            for (uint64_t i = first; i < first + CHUNK && i < samples; i++) {
                const float *own = r->traces + half * HALF * stride + i;
                for (uint64_t pair = starts[i]; pair < starts[i + 1]; pair += PAIR_BLOCK)
                    add_partners(own, own + 1 + (pair - starts[i]), stride, r->used[half],
                                 sums + 2 * half * pairs + pair, sums + (2 * half + 1) * pairs + pair);
            }
        unlock(&r->locks[first / CHUNK]);
    }
}
