// The rvm command, as a host that can be linked with a sanitizer's runtime.
int Py_BytesMain(int count, char **arguments);

int main(int count, char **arguments) { return Py_BytesMain(count, arguments); }
