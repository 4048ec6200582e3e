// model_files_probe MODEL has|fetch|weights NAME...
// Prints the answers or the local paths, one a line, and ends with the program's exit codes.

#include <iostream>

#include "base/error.h"
#include "base/stop.h"
#include "nn/model_files.h"

int main(int count, char** arguments) {
  using namespace reelflow;
  catch_stop_signals();
  try {
    require(count > 3, "a model, an action and a name are given");
    const auto files = nn::open_model_files(arguments[1]);
    const std::string action = arguments[2];
    const std::vector<std::string> names(arguments + 3, arguments + count);
    if (action == "has") {
      for (const std::string& name : names) std::cout << (files->has(name) ? "yes\n" : "no\n");
      return 0;
    }
    for (const auto& path :
         action == "weights" ? files->fetch_weights(names.front()) : files->fetch_all(names)) {
      std::cout << path.string() << '\n';
    }
    return 0;
  } catch (const Stopped& stop) {
    return 128 + stop.signal();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return dynamic_cast<const UserError*>(&error) != nullptr ? 2 : 1;
  }
}
