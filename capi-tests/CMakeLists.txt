# The conformance suite. It links to no part of rvm: see docs/conformance.md.
cmake_minimum_required(VERSION 3.16)
project(rvm-conformance C)

find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c cases/*.c)
add_executable(rvm-conformance ${sources})
target_compile_features(rvm-conformance PRIVATE c_std_11)
target_include_directories(rvm-conformance PRIVATE ../include)
target_link_libraries(rvm-conformance PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(MINGW)
  # An unoptimized build needs more stack than a program has by default.
  target_link_options(rvm-conformance PRIVATE LINKER:--stack,8388608)
endif()
