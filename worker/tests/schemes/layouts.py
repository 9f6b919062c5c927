"""Two toy schemes, laid out as pqm4, mupq and PQClean lay out theirs."""

from pathlib import Path

_SIZES = {"PUBLICKEYBYTES": 32, "SECRETKEYBYTES": 32, "CIPHERTEXTBYTES": 48, "BYTES": 32}
_TO, _FROM = "uint8_t *", "const uint8_t *"
_FUNCTIONS = {
    "kem": {"kem_keypair": [_TO, _TO], "kem_enc": [_TO, _TO, _FROM], "kem_dec": [_TO, _FROM, _FROM]},
    "signature": {
        "sign_keypair": [_TO, _TO],
        "sign": [_TO, "size_t *", _FROM, "size_t", _FROM],
        "sign_open": [_TO, "size_t *", _FROM, "size_t", _FROM],
    },
}
#: Far cheaper than SHA-3, so that cycles show which of the two was linked.
COMMON = {
    "fips202.h": """#include <stddef.h>
#include <stdint.h>
void shake128(uint8_t *output, size_t size, const uint8_t *input, size_t input_size);
#define sha3_256(output, input, size) shake128(output, 32, input, size)
""",
    "fips202.c": """#include "fips202.h"
void shake128(uint8_t *output, size_t size, const uint8_t *input, size_t input_size) {
    uint32_t state = 1;
    while (input_size--) state = state * 16777619 ^ *input++;
    while (size--) *output++ = (state = state * 16777619 + 1) >> 24;
}
""",
    "randombytes.h": "#include <stddef.h>\n#include <stdint.h>\nint randombytes(uint8_t *, size_t);\n",
    "test.c": '#error "no part of a scheme"\n',
}


def toy(kind="kem", namespace="", keygen_stack=64):
    pasted = f"{namespace}##name" if namespace else "name"
    lines = ["#include <stddef.h>", "#include <stdint.h>", f"#define NAMED(name) {pasted}"]
    lines += [f"#define {namespace}CRYPTO_{name} {size}" for name, size in _SIZES.items()]
    lines += [f"int {namespace}crypto_{name}({', '.join(each)});" for name, each in _FUNCTIONS[kind].items()]
    lines += ["#ifndef KEYGEN_STACK", f"#define KEYGEN_STACK {keygen_stack}", "#endif", ""]
    return {"api.h": "\n".join(lines), "toy.c": Path(__file__).with_name(f"toy_{kind}.c").read_text()}


def below(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def write(root, files):
    """A `Path` in place of a text makes a link."""
    for name, text in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(text) if isinstance(text, Path) else path.write_text(text)
    return root


def pqm4():
    """With a scheme in each of the three checkouts, and a fourth that is links into the innermost."""
    inner = "mupq/pqclean/crypto_kem/toy/clean"
    return {
        **below("crypto_kem/toy/m4", toy()),
        **below("mupq/crypto_kem/toy/ref", toy()),
        **below(inner, toy(namespace="PQCLEAN_TOY_CLEAN_")),
        **below("mupq/pqclean/crypto_kem/toy/avx2", toy() | {"toy.c": '#error "for x86"\n'}),
        "crypto_kem/toy/linked/api.h": toy()["api.h"],
        "crypto_kem/toy/linked/toy.c": Path(f"../../../{inner}/toy.c"),
        "crypto_kem/toy/linked/unused.h": Path("../gone/unused.h"),
        **below("mupq/common", COMMON),
        "common/hal.c": '#error "drives a board"\n',
    }
