# Run by ./build in the build folder. SOURCE is this folder; KERNEL holds the guest's headers, and INTERFACE those from
# which the firmware takes mlx5_ifc.h.
VPATH = $(SOURCE)/firmware:$(SOURCE)/module
IFC = $(wildcard $(INTERFACE)/usr/src/*-common)/include/linux/mlx5
CXX = ccache g++
CPPFLAGS = -I$(SOURCE) -isystem . -isystem $(IFC)
CXXFLAGS = -std=c++20 -O2 -Wall -Wextra -Wno-missing-field-initializers $(if $(CI),-Werror)
OBJECTS = $(patsubst %.cpp,%.o,$(notdir $(wildcard $(SOURCE)/firmware/*.cpp)))
MODULE = $(notdir $(KERNEL))

all: connectx $(MODULE)/ram_pci.ko

connectx: $(OBJECTS) names.o
	$(CXX) -static -o $@ $^

names.o: CPPFLAGS += -I$(SOURCE)/firmware
$(OBJECTS) names.o: $(wildcard $(SOURCE)/firmware/*.h*) ram_pci.h mlx5_ifc.h

# C++ refuses a flexible array in the middle of a structure.
mlx5_ifc.h: $(IFC)/mlx5_ifc.h
	sed 's/\[\]/[0]/' $< >$@

names.c: names.awk $(IFC)/mlx5_ifc.h
	awk -f $^ >$@

$(MODULE)/ram_pci.ko: ram_pci.c ram_pci.h Kbuild
	mkdir -p $(MODULE) && cp $^ $(MODULE)
	$(MAKE) -C $(KERNEL)/usr/src/*-amd64 -f $(KERNEL)/usr/src/*-common/Makefile M=$(CURDIR)/$(MODULE) \
	  CONFIG_DEBUG_INFO_BTF_MODULES= modules
