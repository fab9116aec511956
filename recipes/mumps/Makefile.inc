# The settings that MUMPS's makefiles read, from the recipe's options and the environment.

FL = $(FC)
RM = rm -f
AR = ar rc $(nothing)
RANLIB = ranlib
OUTC = -o $(nothing)
OUTF = -o $(nothing)
LIBEXT = .a
LIBEXT_SHARED = .so
SONAME = -soname
SHARED_OPT = -shared
FPIC_OPT = -fPIC
RPATH_OPT = -Wl,-rpath,$(PREFIX)/lib

# gfortran needs this flag from version 10, also beside another vendor's C compiler.
mismatch := $(shell $(FC) -fallow-argument-mismatch -x f95 -c /dev/null -o /dev/null \
  >/dev/null 2>&1 && echo -fallow-argument-mismatch)
CDEFS = -DAdd_
OPTC := $(CFLAGS)
OPTF := $(FFLAGS) $(mismatch)
OPTL := $(FFLAGS) $(LDFLAGS)

LPORDDIR = $(topdir)/PORD/lib/
ORDERINGSF = -Dpord
ORDERINGSC = $(ORDERINGSF)
IORDERINGSC = -I$(topdir)/PORD/include $(IORDERINGSF)
LORDERINGS = -L$(topdir)/lib -lpord
ifdef PARMETIS_PREFIX
  ORDERINGSF += -Dparmetis
  IORDERINGSC += -I$(PARMETIS_PREFIX)/include
  LORDERINGS += -L$(PARMETIS_PREFIX)/lib -lparmetis
endif
ifdef METIS_PREFIX
  ORDERINGSF += -Dmetis
  IORDERINGSC += -I$(METIS_PREFIX)/include
  LORDERINGS += -L$(METIS_PREFIX)/lib -lmetis
endif
ifeq ($(WITH_PTSCOTCH),1)
  ORDERINGSF += -Dptscotch
  ptscotch = -lptesmumps -lptscotch -lptscotcherr
endif
ifdef SCOTCH_PREFIX
  ORDERINGSF += -Dscotch
  IORDERINGSF = -I$(SCOTCH_PREFIX)/include
  LORDERINGS += -L$(SCOTCH_PREFIX)/lib $(ptscotch) -lesmumps -lscotch -lscotcherr
endif

LIBS = $(SCALAP) $(LAPACK) $(LIBBLAS)
LIBOTHERS = -lpthread
ifneq ($(WITH_MPI),1)
  LIBSEQNEEDED = libseqneeded
  INCS = -I$(topdir)/libseq
  LIBS += -lmpiseq
endif

# MUMPS has no target for a choice of arithmetics, and none that installs.
on = $(filter 1,$(WITH_$(1)))
arithmetics = $(if $(call on,FLOAT),s $(if $(call on,COMPLEX),c)) \
  $(if $(call on,DOUBLE),d $(if $(call on,COMPLEX),z))
kind = $(if $(call on,SHARED),shared)

ifeq ($(topdir),.)
libraries: prerequisites$(kind)
	$(MAKE) -C src $(addsuffix $(kind),$(arithmetics))

install-libraries:
	install -D -m 644 -t $(PREFIX)/include include/*.h
	install -D -m $(if $(kind),755,644) -t $(PREFIX)/lib lib/lib*
ifneq ($(WITH_MPI),1)
# In `include` itself, these stand-ins would hide a real MPI's headers.
	install -D -m 644 -t $(PREFIX)/include/mumps_seq libseq/*.h
endif
endif
