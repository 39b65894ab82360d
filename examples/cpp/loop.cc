// An ordinary libtorch loop, which reports to runctl, resumes, and is stopped early by it.
// Usage: loop DIGITS_CSV

#include <runctl/client.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>
#include <torch/serialize.h>
#include <torch/utils.h>

#include <fstream>
#include <iostream>

namespace {

constexpr int64_t kPixels = 64;
constexpr int64_t kTrainingRows = 1500;

torch::Tensor ReadTable(const std::string& path) {
  std::ifstream file(path);
  std::string header;
  if (!std::getline(file, header)) throw std::runtime_error("cannot read " + path);
  std::vector<float> values;
  for (float value = 0; file >> value; file.ignore()) values.push_back(value);
  return torch::tensor(values).view({-1, kPixels + 1});
}

void Train(const torch::Tensor& table) {
  torch::set_num_threads(1);
  torch::manual_seed(0);
  const torch::Tensor images = table.slice(1, 0, kPixels) / 16;
  const torch::Tensor labels = table.select(1, kPixels).to(torch::kLong);
  torch::nn::Sequential model(torch::nn::Linear(kPixels, 64), torch::nn::ReLU(),
                              torch::nn::Linear(64, 10));
  torch::optim::Adam optimizer(model->parameters(), 0.005);

  const auto save = [&](const std::string& folder) {
    torch::save(model, folder + "/model.pt");
    torch::save(optimizer, folder + "/optimizer.pt");
  };
  runctl::Run run({.save = save, .name = "loop", .spec = "early_stopping: {patience: 5}"});
  if (!run.resume_from().empty()) {
    torch::load(model, run.resume_from() + "/model.pt");
    torch::load(optimizer, run.resume_from() + "/optimizer.pt");
  }

  for (int64_t step = run.step() + 1; run.Continue(); ++step) {
    // With this, a resumed run draws the same batches.
    torch::manual_seed(run.seed() + step);
    const torch::Tensor rows = torch::randint(kTrainingRows, {64}, torch::kLong);
    const torch::Tensor loss =
        torch::cross_entropy_loss(model->forward(images.index({rows})), labels.index({rows}));
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    run.Log(step, {{"loss", loss.item<double>()}});
    if (step % 50 != 0) continue;

    const torch::NoGradGuard no_grad;
    const torch::Tensor logits = model->forward(images.slice(0, kTrainingRows));
    const torch::Tensor truth = labels.slice(0, kTrainingRows);
    run.Report(step,
               {{"loss", torch::cross_entropy_loss(logits, truth).item<double>()},
                {"accuracy", logits.argmax(1).eq(truth).to(torch::kDouble).mean().item<double>()}});
  }
  std::cout << (run.interrupted() ? "interrupted" : "done") << " at step " << run.step() << '\n';
  run.Finish();
}

}  // namespace

int main(int argc, char** argv) try {
  Train(ReadTable(argc > 1 ? argv[1] : "digits.csv"));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
