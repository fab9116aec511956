# Prepares the run: 8 x 8 x 8 ions, 0.3 nm apart, with charges that alternate.
cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES NONE)

find_program(program ${GMX} REQUIRED)
file(CREATE_LINK ${program} ${CMAKE_BINARY_DIR}/gmx SYMBOLIC)

set(places 0.150 0.450 0.750 1.050 1.350 1.650 1.950 2.250)
foreach(index RANGE 511)
  math(EXPR i "${index} / 64")
  math(EXPR j "${index} / 8 % 8")
  math(EXPR k "${index} % 8")
  math(EXPR parity "(${i} + ${j} + ${k}) % 2")
  list(GET places ${i} ${j} ${k} position)
  list(JOIN position "   " position)
  string(APPEND ions_${parity} "    1ION      X    1   ${position}\n")
endforeach()
file(WRITE ${CMAKE_BINARY_DIR}/conf.gro "Rock salt\n512\n${ions_0}${ions_1}2.4 2.4 2.4\n")

add_custom_target(prepare ALL
  ${program} grompp -f ${CMAKE_SOURCE_DIR}/energy.mdp -p ${CMAKE_SOURCE_DIR}/salt.top)
