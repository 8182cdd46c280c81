// Stands in for another libpython in the process.

char PyLong_Type[416];

const char *Py_GetCopyright(void) { return "another Python"; }
