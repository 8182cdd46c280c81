# The examples as a CMake project: cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.13)
project(rvm_examples C CXX)
find_package(rvm 0.1 REQUIRED)
set(RVM_LIBRARY rvm::rvm CACHE STRING "rvm::rvm or rvm::static")

foreach(source host.c debugger.c heat.cpp)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} ${RVM_LIBRARY})
endforeach()
target_compile_features(heat PRIVATE cxx_std_17)

add_executable(plugins plugins.c)
target_link_libraries(plugins rvm::headers ${CMAKE_DL_LIBS})
