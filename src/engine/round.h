#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "base/archive.h"
#include "base/thread_pool.h"

namespace schuss {

// Every shared step is a round: a request is mapped over the shards, and what they give is added up. A request is
//
//   struct Request {
//     static constexpr RoundKind kKind;
//     struct Sum { void add(Sum& later, ThreadPool& pool); void serialize(auto& archive); };
//     void map(Site& site, const Emit<Sum>& emit) const;  // one sum for each of the site's shards, in order
//     void serialize(auto& archive);
//   };
//
// Engines see it through Round and AnySum, and so know nothing of any step.

struct Site;

enum class RoundKind : uint8_t { kGradient, kDescent, kSurvey, kProfile, kRead, kScore };

/// Such a round has one sum for each share of the input, in place of each shard.
constexpr bool is_over_input(RoundKind kind) { return kind >= RoundKind::kProfile; }

template <class Sum>
using Emit = std::function<void(Sum)>;

class AnySum {
 public:
  virtual ~AnySum() = default;
  /// `later` is over the shards that follow. It may be taken apart.
  virtual void add(AnySum& later, ThreadPool& pool) = 0;
  virtual void save(ArchiveWriter& archive) const = 0;
  virtual void load(ArchiveReader& archive) = 0;
};

class Round {
 public:
  virtual ~Round() = default;
  virtual RoundKind kind() const = 0;
  virtual void map(Site& site, const Emit<std::unique_ptr<AnySum>>& emit) const = 0;
  virtual std::unique_ptr<AnySum> blank_sum() const = 0;
  virtual void save(ArchiveWriter& archive) const = 0;
  virtual void load(ArchiveReader& archive) = 0;
};

template <class Sum>
struct SumOf final : AnySum {
  Sum value;

  explicit SumOf(Sum sum = {}) : value(std::move(sum)) {}
  void add(AnySum& later, ThreadPool& pool) override { value.add(static_cast<SumOf&>(later).value, pool); }
  void save(ArchiveWriter& archive) const override { archive(value); }
  void load(ArchiveReader& archive) override { archive(value); }
};

template <class Request>
struct RoundOf final : Round {
  using Sum = typename Request::Sum;
  Request request;

  explicit RoundOf(Request given = {}) : request(std::move(given)) {}
  RoundKind kind() const override { return Request::kKind; }
  void map(Site& site, const Emit<std::unique_ptr<AnySum>>& emit) const override {
    request.map(site, [&](Sum sum) { emit(std::make_unique<SumOf<Sum>>(std::move(sum))); });
  }
  std::unique_ptr<AnySum> blank_sum() const override { return std::make_unique<SumOf<Sum>>(); }
  void save(ArchiveWriter& archive) const override { archive(request); }
  void load(ArchiveReader& archive) override { archive(request); }
};

/// A large part of a request. Threads read the caller's own, and only other processes get a copy.
template <class T>
class Lent {
 public:
  Lent() = default;
  explicit Lent(const T& value) : value_(&value) {}

  explicit operator bool() const { return value_ != nullptr; }
  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_; }

  void serialize(ArchiveWriter& archive) const {
    archive(value_ != nullptr);
    if (value_ != nullptr) archive(*value_);
  }
  void serialize(ArchiveReader& archive) {
    bool is_present = false;
    archive(is_present);
    copy_ = is_present ? std::make_shared<T>() : nullptr;
    value_ = copy_.get();
    if (is_present) archive(*copy_);
  }

 private:
  const T* value_ = nullptr;
  std::shared_ptr<T> copy_;
};

/// Settings that travel as they lie in memory, which is safe between processes of one version of schuss.
template <class T>
  requires std::is_trivially_copyable_v<T>
struct Verbatim {
  T value{};

  void serialize(auto& archive) {
    std::string bytes(reinterpret_cast<const char*>(&value), sizeof value);
    archive(bytes);
    expect_well_formed(bytes.size() == sizeof value);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) std::memcpy(&value, bytes.data(), sizeof value);
  }
};

}  // namespace schuss
