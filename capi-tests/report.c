// The results as TAP and as JUnit XML.

#include "runner.h"

void tap_begin(size_t count) { printf("TAP version 13\n1..%lu\n", (unsigned long)count); }

void tap_result(size_t number, const result *it) {
    printf("%s %lu - %s", it->verdict == FAILED ? "not ok" : "ok", (unsigned long)number, it->test->name);
    if (it->verdict == SKIPPED) printf(" # SKIP %.*s", (int)strcspn(it->output, "\r\n"), it->output);
    putchar('\n');
    if (it->verdict == FAILED) {
        printf("# %s\n", it->reason);
        for (const char *line = it->output; *(line += strspn(line, "\r\n")); line += strcspn(line, "\r\n")) {
            printf("# %.*s\n", (int)strcspn(line, "\r\n"), line);
        }
    }
    fflush(stdout);
}

// A broken library may write any bytes, so all but printable ASCII is spelled out.
static void write_escaped(const char *text) {
    for (unsigned char byte; (byte = *text++);) {
        if (strchr("<>&\"\n", byte)) {
            printf("&#%d;", byte);
        } else if (byte != '\r') {
            printf(byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
        }
    }
}

static unsigned long count_verdicts(const result *results, size_t count, int verdict) {
    unsigned long total = 0;
    for (size_t at = 0; at < count; at++) total += results[at].verdict == verdict;
    return total;
}

void junit_report(const result *results, size_t count) {
    puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>");
    printf("  <testsuite name=\"rvm conformance\" tests=\"%lu\" failures=\"%lu\" errors=\"0\" skipped=\"%lu\">\n",
           (unsigned long)count, count_verdicts(results, count, FAILED), count_verdicts(results, count, SKIPPED));
    for (const result *it = results; it < results + count; it++) {
        const char *name = it->test->name, *dot = strchr(name, '.');
        printf("    <testcase classname=\"%.*s\" name=\"%s\" time=\"%.3f\">", (int)(dot - name), name, dot + 1,
               it->milliseconds / 1000.0);
        if (it->verdict == FAILED) {
            printf("<failure message=\"%s\">", it->reason);
            write_escaped(it->output);
            printf("</failure>");
        } else if (it->verdict == SKIPPED) {
            printf("<skipped message=\"");
            write_escaped(it->output);
            printf("\"/>");
        }
        puts("</testcase>");
    }
    puts("  </testsuite>\n</testsuites>");
}
