#include "common/spec/yaml_writer.h"

#include "common/json.h"
#include "nlohmann/json.hpp"
#include "yaml-cpp/emitter.h"

namespace runctl {
namespace {

void Emit(const Json& json, YAML::Emitter& out) {
  if (json.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, value] : json.items()) {
      out << YAML::Key << key << YAML::Value;
      Emit(value, out);
    }
    out << YAML::EndMap;
  } else if (json.is_array()) {
    out << YAML::Flow << YAML::BeginSeq;
    for (const Json& element : json) Emit(element, out);
    out << YAML::EndSeq;
  } else {
    out << (json.is_string() ? json.get<std::string>() : json.dump());
  }
}

}  // namespace

std::string SpecToYaml(const v1::RunSpec& spec) {
  YAML::Emitter out;
  Emit(ToJson(spec, Unset::kOmit), out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace runctl
