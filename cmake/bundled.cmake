# Builds the C libraries from source, as objects that go into the module and the static library.
# Sets moonstow_bundled, their targets, and gathers their licences in the build's licences/.
# -DFETCHCONTENT_SOURCE_DIR_MOONSTOW_<NAME>=DIR takes a library from DIR and downloads nothing.
cmake_minimum_required(VERSION 3.18...3.25)
include(FetchContent)

# Sets `root` to the library's folder. Its own build is not used: a few files of each will do.
macro(moonstow_fetch name licence path hash)
  FetchContent_Declare(moonstow_${name}
    URL https://github.com/${path}
    URL_HASH SHA256=${hash}
    SOURCE_SUBDIR no-such-folder)
  FetchContent_MakeAvailable(moonstow_${name})
  set(root ${moonstow_${name}_SOURCE_DIR})
  configure_file(${root}/${licence} licences/${name}.txt COPYONLY)
endmacro()

# moonstow_bundle(NAME HEADERS PATTERN...): the patterns are relative to `root`.
function(moonstow_bundle name headers)
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB files ${ARGN})
  add_library(moonstow_${name} OBJECT ${files})
  target_include_directories(moonstow_${name} SYSTEM PUBLIC ${headers})
  # Each function gets a section, so that the linker can drop those that are never called.
  target_compile_options(moonstow_${name} PRIVATE
    "$<IF:$<BOOL:${MSVC}>,/w,-w;-O2;-ffunction-sections;-fno-strict-aliasing>")
  set(moonstow_bundled ${moonstow_bundled} moonstow_${name} PARENT_SCOPE)
endfunction()

include(CheckCSourceCompiles)
check_c_source_compiles("int main(void) { return __x86_64__; }" MOONSTOW_IS_GNU_X86_64)

moonstow_fetch(libdeflate COPYING ebiggers/libdeflate/archive/refs/tags/v1.14.tar.gz
  89e7df898c37c3427b0f39aadcf733731321a278771d20fc553f92da8d4808ac)
moonstow_bundle(libdeflate ${root} lib/*.c lib/*/cpu_features.c)

moonstow_fetch(zlib LICENSE madler/zlib/releases/download/v1.2.13/zlib-1.2.13.tar.gz
  b3a24de97a8fdbc835b9833169501030b8977031bcb54b3b3ac13740f846ab30)
moonstow_bundle(zlib ${root}
  adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
# libspng alone calls it. With the prefix, the static library can be linked beside an engine's zlib.
target_compile_definitions(moonstow_zlib PUBLIC Z_PREFIX)
# It takes today's macOS for the classic one, and defines fdopen away unless that is a macro.
target_compile_definitions(moonstow_zlib PRIVATE $<$<BOOL:${APPLE}>:fdopen=fdopen>)

moonstow_fetch(libspng LICENSE randy408/libspng/archive/refs/tags/v0.7.3.tar.gz
  a50cadbe808ffda1a7fab17d145f52a23b163f34b3eb3696c7ecb5a52340fc1d)
moonstow_bundle(libspng ${root}/spng spng/spng.c)
target_link_libraries(moonstow_libspng PRIVATE moonstow_zlib)
target_compile_definitions(moonstow_libspng PUBLIC SPNG_STATIC)
if(CMAKE_SIZEOF_VOID_P LESS 8) # it would take SSE2 for granted
  target_compile_definitions(moonstow_libspng PRIVATE SPNG_DISABLE_OPT)
endif()

if(NOT MOONSTOW_CRYPTO)
  return()
endif()

moonstow_fetch(libsodium LICENSE jedisct1/libsodium/archive/refs/tags/1.0.18.tar.gz
  d59323c6b712a1519a5daf710b68f5e7fde57040845ffec53850911f10a5d4f4)
configure_file(${root}/builds/msvc/version.h sodium/sodium/version.h COPYONLY)
set(root ${root}/src/libsodium)
moonstow_bundle(libsodium "${root}/include;${root}/include/sodium;${PROJECT_BINARY_DIR}/sodium"
  # The cipher and the hash.
  crypto_aead/xchacha20poly1305/*/*.c crypto_core/hchacha20/*.c crypto_verify/*/*.c
  crypto_stream/chacha20/*.c crypto_stream/chacha20/*/*.c
  crypto_onetimeauth/poly1305/*.c crypto_onetimeauth/poly1305/*/*.c
  crypto_generichash/*.c crypto_generichash/blake2b/*/*.c
  # The hash for short keys.
  crypto_pwhash/argon2/pwhash_argon2id.c crypto_pwhash/argon2/argon2.c
  crypto_pwhash/argon2/argon2-encoding.c sodium/codecs.c
  # What sodium_init refers to.
  sodium/core.c sodium/runtime.c sodium/utils.c randombytes/*.c randombytes/sysrandom/*.c
  crypto_pwhash/argon2/argon2-core.c crypto_pwhash/argon2/argon2-fill-block-ref.c
  crypto_pwhash/argon2/blake2b-long.c crypto_core/salsa/*/*.c crypto_core/ed25519/ref10/*.c
  crypto_stream/salsa20/*.c crypto_stream/salsa20/ref/*.c
  crypto_scalarmult/curve25519/*.c crypto_scalarmult/curve25519/ref10/*.c)
target_compile_definitions(moonstow_libsodium PUBLIC SODIUM_STATIC)

# These stand for what its configure script would find. For MSVC, its headers do that themselves.
if(MSVC)
  file(GLOB more ${root}/crypto_stream/salsa20/xmm6int/*.c ${root}/crypto_pwhash/argon2/*-block-*.c)
  target_sources(moonstow_libsodium PRIVATE ${more})
  return()
endif()

include(TestBigEndian)
test_big_endian(MOONSTOW_IS_BIG_ENDIAN)
target_compile_options(moonstow_libsodium PRIVATE -fno-strict-overflow)
target_compile_definitions(moonstow_libsodium PRIVATE
  CONFIGURED=1
  NATIVE_$<IF:$<BOOL:${MOONSTOW_IS_BIG_ENDIAN}>,BIG,LITTLE>_ENDIAN
  $<$<EQUAL:${CMAKE_SIZEOF_VOID_P},8>:HAVE_TI_MODE>
  $<$<NOT:$<BOOL:${WIN32}>>:HAVE_PTHREAD>)

# Vector code for the cipher, of which libsodium picks the best that the processor can run.
if(MOONSTOW_IS_GNU_X86_64)
  file(GLOB files ${root}/sodium/runtime.c ${root}/crypto_verify/*/*.c
    ${root}/crypto_stream/chacha20/*.c ${root}/crypto_stream/chacha20/*/*.c
    ${root}/crypto_onetimeauth/poly1305/*.c ${root}/crypto_onetimeauth/poly1305/*/*.c)
  set_property(SOURCE ${files} PROPERTY COMPILE_DEFINITIONS HAVE_CPUID HAVE_AVX_ASM HAVE_EMMINTRIN_H
    HAVE_PMMINTRIN_H HAVE_TMMINTRIN_H HAVE_SMMINTRIN_H HAVE_AVXINTRIN_H HAVE_AVX2INTRIN_H)
  foreach(set ssse3 avx2)
    set_property(SOURCE ${root}/crypto_stream/chacha20/dolbeau/chacha20_dolbeau-${set}.c
      PROPERTY COMPILE_OPTIONS -m${set})
  endforeach()
endif()
