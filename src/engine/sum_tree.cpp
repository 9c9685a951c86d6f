#include "engine/sum_tree.h"

namespace schuss {

void SumTree::append(uint64_t shard, std::unique_ptr<AnySum> sum, ThreadPool& pool) {
  append({shard, 1, std::move(sum)}, pool);
}

void SumTree::append(ArchiveReader& archive, const Round& round, ThreadPool& pool) {
  uint64_t count = 0;
  for (archive(count); count > 0; --count) {
    Branch branch{.sum = round.blank_sum()};
    archive(branch.first, branch.shards);
    branch.sum->load(archive);
    append(std::move(branch), pool);
  }
}

void SumTree::save(ArchiveWriter& archive) const {
  archive(uint64_t{branches_.size()});
  for (const Branch& branch : branches_) {
    archive(branch.first, branch.shards);
    branch.sum->save(archive);
  }
}

void SumTree::append(Branch branch, ThreadPool& pool) {
  expect_well_formed(branch.shards > 0 &&
                     (branches_.empty() || branches_.back().first + branches_.back().shards == branch.first));
  branches_.push_back(std::move(branch));
  while (branches_.size() >= 2) {
    const Branch& left = branches_[branches_.size() - 2];
    if (left.shards != branches_.back().shards || left.first % (2 * left.shards) != 0) break;
    join_last_two(pool);
  }
}

void SumTree::join_last_two(ThreadPool& pool) {
  Branch& left = branches_[branches_.size() - 2];
  left.sum->add(*branches_.back().sum, pool);
  left.shards += branches_.back().shards;
  branches_.pop_back();
}

std::unique_ptr<AnySum> SumTree::total(ThreadPool& pool) {
  expect_well_formed(!branches_.empty() && branches_.front().first == 0);
  while (branches_.size() >= 2) join_last_two(pool);
  return std::move(branches_.front().sum);
}

}  // namespace schuss
