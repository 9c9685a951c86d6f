// Learns from a file, saves the model and predicts the same rows: example DATA LABEL MODEL

#include <schuss/predictor.h>
#include <schuss/schuss.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: example DATA LABEL MODEL\n";
    return 2;
  }
  try {
    schuss::Options options;
    options.label = argv[2];
    const auto [model, summary] = schuss::train(argv[1], options);
    model.save(argv[3]);
    for (const schuss::Metric& metric : summary.verdict.metrics)
      std::cout << metric.name << ' ' << metric.value << '\n';

    const std::vector<double> predictions = schuss::Predictor(model).predict(argv[1]);
    std::cout << "first_prediction " << predictions.front() << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
