#pragma once

#include "runtime-rt/abi.h"

// The JADE_RUNTIME rows of intrinsics.def. Every argument and result is one word; a float is the bits of a double.

namespace jade::rt {

// NOLINTBEGIN(readability-identifier-naming): these are the names in object files
extern "C" {

int64_t jade_compareBytes(Task* task, const char* a, const char* b, int64_t count);
int64_t jade_findBytes(Task* task, const char* text, int64_t length, const char* wanted, int64_t count);
uint64_t jade_hashBytes(Task* task, const char* bytes, int64_t count, uint64_t seed);
uint64_t jade_hashSeed(Task* task);

uint64_t jade_weakHandle(Task* task, Object* object);
Object* jade_weakUpgrade(Task* task, uint64_t handle);

uint64_t jade_sin(Task* task, uint64_t x);
uint64_t jade_cos(Task* task, uint64_t x);
uint64_t jade_tan(Task* task, uint64_t x);
uint64_t jade_asin(Task* task, uint64_t x);
uint64_t jade_acos(Task* task, uint64_t x);
uint64_t jade_atan(Task* task, uint64_t x);
uint64_t jade_atan2(Task* task, uint64_t y, uint64_t x);
uint64_t jade_exp(Task* task, uint64_t x);
uint64_t jade_ln(Task* task, uint64_t x);
uint64_t jade_log2(Task* task, uint64_t x);
uint64_t jade_log10(Task* task, uint64_t x);
uint64_t jade_pow(Task* task, uint64_t x, uint64_t y);
uint64_t jade_hypot(Task* task, uint64_t x, uint64_t y);
uint64_t jade_tanh(Task* task, uint64_t x);

int64_t jade_formatShortest(Task* task, uint64_t bits, uint64_t isSingle, char* out);
int64_t jade_formatFixed(Task* task, uint64_t bits, int64_t digits, char* out, int64_t capacity);
uint64_t jade_parseFloat(Task* task, const char* text, int64_t length, double* value);
uint64_t jade_isLetter(Task* task, uint64_t character);
uint64_t jade_upperCase(Task* task, uint64_t character);
uint64_t jade_lowerCase(Task* task, uint64_t character);

void jade_writeOutput(Task* task, const char* bytes, int64_t count);
void jade_writeError(Task* task, const char* bytes, int64_t count);
int64_t jade_awaitInputLine(Task* task);
void jade_takeInput(Task* task, char* out, int64_t count);
int64_t jade_argumentCount(Task* task);
const char* jade_argument(Task* task, int64_t index);
const char* jade_environmentValue(Task* task, const char* name);
int64_t jade_terminatedLength(Task* task, const char* text);
}
// NOLINTEND(readability-identifier-naming)

} // namespace jade::rt
