// A second Py_Initialize finds the extensions of the first still imported.

#include "check.h"

int main(int count, char **arguments) {
    CHECK(count == 2 && setenv("PYTHONPATH", arguments[1], 1) == 0);
    for (int round = 0; round < 3; round++) {
        Py_Initialize();
        RUN("import sys; assert 'marker' not in globals(); marker = 'loading' in sys.modules");
        RUN(round == 0 ? "assert not marker" : "assert marker");
        RUN("import loading, signal; assert loading.counts()[0] == 1");
        RUN("assert signal.getsignal(signal.SIGPIPE) == signal.SIG_IGN");
        CHECK(Py_FinalizeEx() == 0 && !Py_IsInitialized());
    }
}
