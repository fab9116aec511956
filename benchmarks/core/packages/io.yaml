# MPI and the I/O libraries. The keys are those of Entry in ../entries.py.
zlib:
  spec: zlib@1.3.1
  repack: 60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb
hwloc:
  spec: hwloc@2.12.0
openmpi:
  spec: openmpi@5.0.7
  repack: 97f10c04e9b9a1771db3fd005009e4c07afa3ce739f940e41eb0fc7397cb9473
libaec:
  spec: libaec@1.1.3
  repack: 8f2d65a34f2d9155e30defada470a1ad8d85eb727e2ea15fbf083d4aa560636d
  mend: |                         # a merge conflict was left in it
    sed -i '/^<<<<<<</,/^=======/d; /^>>>>>>>/d' src/CMakeLists.txt
hdf5:
  spec: hdf5@1.14.5 +fortran
  repack: 71cdb04c151ef4e8a7f88907adfc4f3b75afd44e96fbd55775e1c9d7c4e7c112
parallel-netcdf:
  spec: parallel-netcdf@1.14.0
  repack: a7f348e9341753bcfec7b42d6b8e8b27df699ca7baaa4e2b830e07a9ba5531d4
  mend: autoreconf -fi            # it has no configure
netcdf-c:
  spec: netcdf-c@4.9.3 +parallel-netcdf
netcdf-fortran:
  spec: netcdf-fortran@4.5.4
  repack: 3f1916a18e5f621327395d614880fe6d41c04fcf142c55ee2fb3c2d3d2240d4a
