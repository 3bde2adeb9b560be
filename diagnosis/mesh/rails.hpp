#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/mesh.hpp"
#include "diagnosis/nics/nic_fault.hpp"

namespace rdmatop::diagnosis {

/// The NICs of an allocation, sorted into rails, and what is wrong with them before anything is sent.
struct MeshRails {
  NicPlaces places;
  std::vector<MeshEnd> ends;  ///< Of each place.
  std::map<MeshEnd, std::size_t> place_of;
  std::vector<NicList> rails;  ///< Those that are in use, each with the NICs that can be tested.
  NicList in_use;              ///< On those rails, whether they can be tested or not.
  std::vector<NicFault> faults;
  std::vector<std::string> notes;
};

/// The rails are the NICs of the commonest kind of host. Others are matched by name, and then in order.
MeshRails find_rails(const std::vector<MeshHost>& hosts);

/// What a failure at one end says about that NIC or its host.
NicFault local_fault(const NicPlaces& places, std::size_t nic, ProbeFailure failure, const std::string& detail);

}  // namespace rdmatop::diagnosis
