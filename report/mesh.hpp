#pragma once

#include <string>

#include "diagnosis/mesh/mesh_diagnosis.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

std::string mesh_text(const diagnosis::MeshVerdict& verdict, const TextStyle& style);
std::string mesh_markdown(const diagnosis::MeshVerdict& verdict);
std::string mesh_json(const diagnosis::MeshVerdict& verdict);

}  // namespace rdmatop::report
