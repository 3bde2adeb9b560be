#pragma once

#include <string>

/// Why a link is down or went down, in words. A number that the tables lack is kept in the text.
namespace rdmatop {

/// The status opcode of ConnectX's PDDR register, page 1. Empty where it reports nothing.
std::string describe_link_status(unsigned opcode);
/// A reason of PDDR's page 6. Empty where the link has not gone down.
std::string describe_down_reason(unsigned reason);
/// Whether that reason is an order or a reset, and so no fault of the cable.
bool is_commanded_down(unsigned reason);
/// The kernel's enum ethtool_link_ext_state.
std::string describe_extended_state(unsigned state);

}  // namespace rdmatop
