# Run by ./build in the build folder. SOURCE is this folder; KERNEL holds the guest's headers, and INTERFACE those from
# which the firmware takes mlx5_ifc.h.
IFC = $(wildcard $(INTERFACE)/usr/src/*-common)/include/linux/mlx5
FIRMWARE = $(sort $(wildcard $(SOURCE)/firmware/*.[ch]* $(SOURCE)/firmware/*/*))
MODULE = $(notdir $(KERNEL))
CXX = ccache g++
CPPFLAGS = -I$(SOURCE) -isystem . -isystem $(IFC)
CXXFLAGS = -std=c++20 -O2 -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-restrict $(if $(CI),-Werror)

.PHONY: all tidy
all: connectx $(MODULE)/ram_pci.ko

tidy: firmware.cpp mlx5_ifc.h
	clang-tidy-19 --quiet --config-file=$(SOURCE)/../../.clang-tidy $< -- $(CPPFLAGS) -std=c++20

connectx: firmware.o names.o
	$(CXX) -static -o $@ $^

# One unit, since parsing mlx5_ifc.h and the standard headers is most of the cost.
firmware.cpp: $(FIRMWARE)
	printf '#include "%s"\n' $(filter %.cpp,$(FIRMWARE:$(SOURCE)/%=%)) >$@

firmware.o: $(SOURCE)/module/ram_pci.h mlx5_ifc.h
names.o: $(SOURCE)/firmware/names.h mlx5_ifc.h

# C++ refuses a flexible array in the middle of a structure.
mlx5_ifc.h: $(IFC)/mlx5_ifc.h
	sed 's/\[\]/[0]/' $< >$@

names.c: $(SOURCE)/firmware/names.awk $(IFC)/mlx5_ifc.h
	awk -f $^ >$@

$(MODULE)/ram_pci.ko: $(wildcard $(SOURCE)/module/*)
	mkdir -p $(MODULE) && cp $^ $(MODULE)
	$(MAKE) -C $(KERNEL)/usr/src/*-amd64 -f $(KERNEL)/usr/src/*-common/Makefile M=$(CURDIR)/$(MODULE) \
	  CONFIG_DEBUG_INFO_BTF_MODULES= modules
