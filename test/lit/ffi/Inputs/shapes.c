/* Functions whose structs take each way through the three calling conventions. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#define SHAPE(name, first, second)                                                                                     \
    typedef struct {                                                                                                   \
        first a;                                                                                                       \
        second b;                                                                                                      \
    } name;                                                                                                            \
    name step##name(name value, int32_t by) { return (name){value.a + by, value.b - by}; }                             \
    /* By the last two, the registers have run out. */                                                                 \
    double crowd##name(double d1, double d2, double d3, double d4, double d5, double d6, int64_t i1, int64_t i2,       \
                       int64_t i3, int64_t i4, int64_t i5, name p, name q, name r, int8_t small, float last) {         \
        return d1 + d2 + d3 + d4 + d5 + d6 + i1 + i2 + i3 + i4 + i5 + p.a + 2 * p.b + 3 * q.a + 4 * q.b + 5 * r.a +    \
               6 * r.b + 7 * small + 8 * last;                                                                         \
    }

SHAPE(Bytes, int8_t, int16_t)
SHAPE(Words, int8_t, int64_t)
SHAPE(Singles, float, float)
SHAPE(Doubles, double, double)
SHAPE(Uneven, float, double)
SHAPE(Mixed, int32_t, float)
SHAPE(Split, double, int16_t)

typedef struct {
    Singles xy;
    float z;
} Three;
typedef struct {
    Doubles low, high;
} Four;
typedef struct {
    uint8_t tag;
    int64_t count;
    bool flag;
    double weight;
} Large;
typedef struct {
    const char* text;
    double scale;
} Pointing;

Three turnThree(Three value) { return (Three){{value.z, value.xy.a}, value.xy.b}; }
Four turnFour(Four value) { return (Four){value.high, value.low}; }
Pointing skip(Pointing value) { return (Pointing){value.text + 1, value.scale * 2}; }
Pointing greeting(void) { return (Pointing){"hello", 1.5}; }

Large growLarge(int64_t by, Large value, Words more) {
    value.count += by + more.b;
    value.flag = !value.flag;
    return value;
}

void weighAll(Large* items, int64_t count, Large* total) {
    for (int64_t index = 0; index < count; ++index) total->weight += items[index].weight *= items[index].tag;
}

int64_t widen(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, bool g) {
    return (int64_t)a + b + c + d + e + f + g;
}

double sumOf(int32_t count, ...) {
    va_list rest;
    va_start(rest, count);
    double sum = 0;
    while (count-- > 0) {
        sum += va_arg(rest, int32_t);
        sum += va_arg(rest, double);
    }
    va_end(rest);
    return sum;
}
