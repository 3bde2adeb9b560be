#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "core/cable.hpp"
#include "core/result.hpp"
#include "probes/registers/register_tool.hpp"

/// A ConnectX's own view of its cable: the registers PDDR, PPCNT and PPHCR.
namespace rdmatop::probes {

using RegisterReader = std::function<Result<std::vector<std::uint32_t>>(const RawRegister&)>;

/// Fills in `parts`, or says in the cable why not. It only reads, and never sets PPCNT's clear bit.
void read_link_registers(const RegisterReader& read, const std::set<CablePart>& parts, Cable& cable);

}  // namespace rdmatop::probes
