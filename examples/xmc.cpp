// Trains, evaluates and applies a classifier for very many labels.

#include <string>
#include <vector>

#include "common/flag_group.hpp"
#include "common/program.hpp"
#include "xmc_parts/commands.hpp"
#include "xmc_parts/flags.hpp"
#include "xmc_parts/options.hpp"

namespace {

using examples::flag_group;
using xmc_parts::flags;

CLI::App& add_command(CLI::App& app, const char* name, const char* help, flags& given,
                      void (*run)(const flags&)) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.callback([&command, &given, run] {
    for (const CLI::Option* const option : command.parse_order()) {
      given.named.insert(option->get_name());
    }
    run(given);
  });
  command
      .add_option("FILE", given.file,
                  "Samples, as the Extreme Classification Repository, LIBSVM or fastText has them, "
                  "gzipped or "
                  "not; - is standard input")
      ->required()
      ->check(examples::not_empty());
  const flag_group add{command, "Options"};
  add.count("--threads", given.threads, "0 takes every processor that it may use")
      ->check(CLI::Range(0, 4096));
  add.flag("--json", given.json, "Print one JSON object");
  add.flag("--progress", given.progress, "Show progress even if standard error is no terminal");
  auto* const exact =
      add.flag("--exact", given.exact, "Predict by an exact scan, even among many labels");
  add.flag("--tables", given.by_tables, "Predict through the tables, even among few labels")
      ->excludes(exact);
  add.count("--probes", given.probes,
            "Buckets that a prediction looks into; 0 is what training chose")
      ->check(CLI::Range(0, 4096))
      ->excludes(exact);
  return command;
}

/// Returns them, because a resumed model takes the place of all.
std::vector<CLI::Option*> add_network_flags(CLI::App& command, flags& given) {
  const flag_group add{command, "The network"};
  return {
      add.count("--hidden", given.hidden, "Widths; all after the first are dense, with ReLU")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->check(CLI::Range(1, 1 << 24)),
      add.flag("--relu", given.relu, "ReLU after the first layer too, as a table always has"),
      add.flag("--lsh", given.lsh, "Hidden layers after the first are LSH layers, and not dense"),
      add.value("--hasher", given.hasher, "Of the output layer's tables")
          ->check(CLI::IsMember(xmc_parts::hasher_names())),
      add.flag("--bfloat16", given.bfloat16, "Store the weights in half the room"),
      add.flag("--raw-rows", given.raw_rows, "Take the features as they are, and learn no scaling"),
      add.count("--seed", given.seed, "For every random choice")};
}

void add_training_flags(CLI::App& command, flags& given) {
  const flag_group add{command, "Training"};
  add.count("--epochs", given.training.epochs, "Passes over FILE");
  add.value("--seconds", given.seconds, "Stop after about this long; 0 sets no limit");
  add.count("--batch", given.training.batch_size, "Samples in a step; 0 chooses, up to 256");
  add.count("--group", given.training.group_size, "Samples that share negatives, and a thread");
  add.value("--optimiser", given.optimiser,
            "Row-wise Adagrad, lazy Adam, SGD, or what suits each layer")
      ->check(CLI::IsMember(xmc_parts::optimiser_names()));
  add.value("--rate", given.rate, "One learning rate for all layers, in place of what suits each");
  add.value("--loss", given.loss, "What training makes least")
      ->check(CLI::IsMember(xmc_parts::loss_names()));
  add.path("--weights", given.weights_file, "A weight for each sample, one to a line");
  add.count("--held-out", given.training.held_out,
            "About how many samples judge and calibrate the network");
  add.value("--decay", given.training.decay,
            "The rate is divided by 1 + this x the epochs done on FILE");
  add.flag("--hogwild", given.training.hogwild, "Let threads race: results vary from run to run");
}

void add_negatives_flags(CLI::App& command, flags& given) {
  const flag_group add{command, "Negatives"};
  add.count("--frequent", given.frequent, "Drawn by frequency, for each group");
  add.count("--uniform", given.uniform, "Drawn uniformly, for each group");
  add.count("--own-uniform", given.own_uniform, "Drawn uniformly, for each sample");
  add.flag("--no-batch-labels", given.no_batch_labels, "Leave out the rest of the group's labels");
  add.count("--retrieved", given.retrieved, "Found by LSH, for each sample");
  add.value("--retrieved-for", given.retrieved_for, "Who uses those")
      ->check(CLI::IsMember(xmc_parts::sharing_names()));
  add.count("--retrieval-probes", given.retrieval_probes, "Buckets of each table to find them in");
  add.count("--candidates", given.candidates, "Score only this many, that collide most; 0 is all");
}

void add_reranking_flags(CLI::App& command, flags& given) {
  const flag_group add{command, "Re-ranking"};
  add.flag("--no-rerank", given.no_rerank, "Rank by the logits alone: faster, and less accurate");
  add.count("--mined", given.training.rerank.negatives, "Labels for which a sample is a negative");
  add.value("--mined-by", given.mined_by, "How those are found")
      ->check(CLI::IsMember(xmc_parts::miner_names()));
}

void add_commands(CLI::App& app, flags& given) {
  CLI::App& train = add_command(app, "train", "Train a network on FILE", given, xmc_parts::train);
  const flag_group add{train, "Options"};
  add.path("--test", given.test_file, "Then evaluate it on these samples");
  add.path("--save", given.save_file, "Then save it, for --model or --resume");
  auto* const resume =
      add.path("--resume", given.model_file,
               "Train on from this saved network, with its flags for training and negatives");
  for (CLI::Option* const option : add_network_flags(train, given)) {
    option->excludes(resume);
  }
  add_training_flags(train, given);
  add_negatives_flags(train, given);
  add_reranking_flags(train, given);

  CLI::App& evaluate = add_command(app, "evaluate", "Print P@k, nDCG@k and PSP@k on FILE", given,
                                   xmc_parts::evaluate);
  CLI::App& predict =
      add_command(app, "predict", "Print each sample's best labels, as label:probability", given,
                  xmc_parts::predict);
  for (CLI::App* const command : {&evaluate, &predict}) {
    flag_group{*command, "Options"}
        .path("--model", given.model_file, "A saved network")
        ->required();
  }
  for (CLI::App* const command : {&train, &evaluate}) {
    const flag_group psp{*command, "PSP's model of propensity"};
    psp.value("--psp-a", given.propensity.a, "A: 0.5 suits Wikipedia, and 0.6 Amazon");
    psp.value("--psp-b", given.propensity.b, "B: 0.4 suits Wikipedia, and 2.6 Amazon");
  }
  const flag_group shown{predict, "Options"};
  shown.count("--top", given.top, "The most labels for a sample; --threshold lifts the default")
      ->check(CLI::Range(1, 1 << 30));
  shown.value("--threshold", given.threshold, "The least probability of a label that is printed");
  shown.flag("--scores", given.scores,
             "Print the scores that rank the labels, and not probabilities");
}

}  // namespace

int main(int argc, char** argv) {
  flags given;
  return examples::run_program("xmc", argc, argv, [&](CLI::App& app) {
    app.description("Trains, evaluates and applies a classifier for very many labels.");
    app.require_subcommand(1);
    add_commands(app, given);
  });
}
