#pragma once

#include <memory>
#include <utility>

#include "engine/engine.h"
#include "engine/site.h"
#include "engine/sum_tree.h"

namespace schuss {

/// All shards in this process.
class ThreadEngine : public Engine {
 public:
  explicit ThreadEngine(Site site) : site_(std::move(site)) {}

  bool remembers() const override { return true; }

 private:
  std::unique_ptr<AnySum> run(const Round& round) override {
    SumTree tree;
    uint64_t shard = 0;
    round.map(site_, [&](std::unique_ptr<AnySum> sum) { tree.append(shard++, std::move(sum), site_.pool); });
    return tree.total(site_.pool);
  }

  Site site_;
};

}  // namespace schuss
