// Lua 5.4, with its standard libraries. Calls into it are protected, as a host would make them.

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#include "harness.h"

static instance *start(void) {
    lua_State *state = luaL_newstate();
    CHECK(state);
    luaL_openlibs(state);
    CHECK(luaL_dostring(state, "return 1 + 2") == LUA_OK && lua_tointeger(state, -1) == 3);
    lua_pop(state, 1);
    return (instance *)state;
}

static void finish(instance *subject) { lua_close((lua_State *)subject); }

static void call_script(instance *subject, long count) {
    lua_State *state = (lua_State *)subject;
    CHECK(luaL_dostring(state, "return function(a, b) return a + b end") == LUA_OK);
    int add = luaL_ref(state, LUA_REGISTRYINDEX);
    for (long i = 0; i < count; i++) {
        lua_rawgeti(state, LUA_REGISTRYINDEX, add);
        lua_pushinteger(state, i);
        lua_pushinteger(state, 1000);
        CHECK(lua_pcall(state, 2, 1, 0) == LUA_OK && lua_tointeger(state, -1) == i + 1000);
        lua_pop(state, 1);
    }
}

static int add(lua_State *state) {
    lua_pushinteger(state, luaL_checkinteger(state, 1) + luaL_checkinteger(state, 2));
    return 1;
}

static void call_host(instance *subject, long count) {
    lua_State *state = (lua_State *)subject;
    CHECK(luaL_dostring(state, "return function(add, n)\n"
                               "  local s = 0\n"
                               "  for i = 0, n - 1 do s = add(i, 1000) end\n"
                               "  return s\n"
                               "end") == LUA_OK);
    lua_pushcfunction(state, add);
    lua_pushinteger(state, count);
    CHECK(lua_pcall(state, 2, 1, 0) == LUA_OK && lua_tointeger(state, -1) == count + 999);
    lua_pop(state, 1);
}
