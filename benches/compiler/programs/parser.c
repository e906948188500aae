/* Writes a random arithmetic expression, and evaluates it by recursive descent. */
#include "bench.h"

enum { TERMS = 400, DEPTH = 4, ROUNDS = 8 };

static char *write_expression(char *out, uint32_t *state, int depth)
{
    uint32_t choice = next_random(state);
    if (depth == 0 || choice % 4 == 0) {
        for (uint32_t digits = 1 + (choice >> 8) % 5; digits > 0; digits--)
            *out++ = (char)('0' + next_random(state) % 10);
        return out;
    }
    *out++ = '(';
    out = write_expression(out, state, depth - 1);
    *out++ = ' ';
    *out++ = "+-*+"[choice >> 4 & 3];
    *out++ = ' ';
    out = write_expression(out, state, depth - 1);
    *out++ = ')';
    return out;
}

struct parser {
    const char *next;
};

static char peek(struct parser *parser)
{
    while (*parser->next == ' ')
        parser->next++;
    return *parser->next;
}

static uint32_t sum(struct parser *parser);

static uint32_t factor(struct parser *parser)
{
    uint32_t value = 0;
    if (peek(parser) == '(') {
        parser->next++;
        value = sum(parser);
        parser->next++;
        return value;
    }
    while (*parser->next >= '0' && *parser->next <= '9')
        value = value * 10 + (uint32_t)(*parser->next++ - '0');
    return value;
}

static uint32_t product(struct parser *parser)
{
    uint32_t value = factor(parser);
    while (peek(parser) == '*') {
        parser->next++;
        value *= factor(parser);
    }
    return value;
}

static uint32_t sum(struct parser *parser)
{
    uint32_t value = product(parser);
    for (;;) {
        char operator = peek(parser);
        if (operator != '+' && operator != '-')
            return value;
        parser->next++;
        uint32_t term = product(parser);
        value = operator == '+' ? value + term : value - term;
    }
}

int main(void)
{
    /* A full tree has 16 numbers of 5 digits and 15 operations of 5 characters. */
    static char text[TERMS * 156 + 2];
    uint32_t state = 1, result = 0;
    char *end = text;
    for (int i = 0; i < TERMS; i++) {
        end = write_expression(end, &state, DEPTH);
        *end++ = '+';
    }
    for (int round = 0; round < ROUNDS; round++) {
        *end = (char)('0' + round);
        struct parser parser = {text};
        result = result * 31 + sum(&parser);
    }
    return report(result);
}
