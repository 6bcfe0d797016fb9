#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "gemm/families/sm90/sm90.h"
#include "support/arithmetic.h"

namespace ptxkit::gemm {
namespace {

struct RowTiling {
  int tileX, consumers;
};

/// Whole MMA tiles, and shorter tiles that fit few rows or divide them evenly.
constexpr RowTiling kRowTilings[] = {{8, 1},   {16, 1},  {24, 1},  {32, 1}, {40, 1},  {48, 1},
                                     {56, 1},  {64, 1},  {80, 2},  {96, 2}, {112, 2}, {128, 2},
                                     {160, 3}, {192, 3}, {224, 2}, {256, 2}};
constexpr RowTiling kGroupRowTilings[] = {{16, 1}, {32, 1}, {64, 1}, {128, 2}, {192, 3}, {256, 2}};
constexpr std::pair<int, int> kSharings[] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}};

/// The tiles of a product with no groups.
std::vector<Sm90Choice> allTiles() {
  std::vector<Sm90Choice> tiles;
  for (const bool swapped : {false, true}) {
    for (const auto [tileX, consumers] : kRowTilings) {
      for (int tileY = 8; tileY <= 256; tileY += 8)
        tiles.push_back({swapped, tileX, tileY, consumers});
    }
  }
  return tiles;
}

class Search {
 public:
  Search(const Problem& problem, const Machine& machine)
      : problem_(problem), machine_(machine), inputs_(sm90Inputs(problem)) {}

  std::vector<Sm90Config> run() {
    if (problem_.groups > 0) return runForGroups();
    for (const Sm90Choice& tile : allTiles()) trySharings(tile);
    return std::move(found_);
  }

  /// Takes the most promising tiles first, and stops where the rest cannot be among the fastest.
  std::vector<Sm90Config> runForFastest(std::size_t count) {
    const std::vector<Sm90Choice> tiles = allTiles();
    std::vector<std::pair<double, std::size_t>> order;
    order.reserve(tiles.size());
    for (const Sm90Choice& tile : tiles)
      order.emplace_back(leastTimeWithTile(problem_, machine_, tile), order.size());
    std::ranges::sort(order);
    // By time, then by the place that run() gives it.
    std::map<std::tuple<double, std::size_t, std::size_t>, Sm90Config> fastest;
    const auto isTooSlow = [&](double time) {
      return fastest.size() == count && (count == 0 || time > std::get<0>(fastest.rbegin()->first));
    };
    for (const auto& [least, tile] : order) {
      if (isTooSlow(least)) break;
      found_.clear();
      trySharings(tiles[tile]);
      for (std::size_t i = 0; i < found_.size(); ++i) {
        const double time = estimateTime(problem_, machine_, found_[i]);
        if (isTooSlow(time)) continue;
        fastest.emplace(std::tuple(time, tile, i), found_[i]);
        if (fastest.size() > count) fastest.erase(std::prev(fastest.end()));
      }
    }
    found_.clear();
    for (const auto& [place, config] : fastest) found_.push_back(config);
    return std::move(found_);
  }

 private:
  /// No tile can be fitted to rows that are not known, so there are few to choose from.
  std::vector<Sm90Config> runForGroups() {
    for (const auto [tileX, consumers] : kGroupRowTilings) {
      for (const int tileY : {8, 16, 32, 64, 96, 128, 160, 192, 256}) {
        for (const auto& [clusterX, clusterY] : std::span(kSharings).first(3)) {
          for (const bool swapped : {false, true})
            tryForGroups({swapped, tileX, tileY, consumers, clusterX, clusterY});
        }
      }
    }
    return std::move(found_);
  }

  void tryForGroups(Sm90Choice choice) {
    const int tileB = choice.tileRowsOfB();
    // Memory is kept busy only if enough of each stage is B.
    if (tileB < std::clamp(choice.tileRows(), 64, 128)) return;
    // ptxas serialises the wgmma of wider ones, for want of registers.
    if (!choice.swapped && choice.mmaTiles() > 1 && choice.tileY > 128) return;
    const bool sharesA = choice.sharersOfA() > 1;
    const bool mayShare = choice.tileRows() >= (choice.swapped ? 64 : 128) &&
                          (sharesA ? tileB < problem_.n : !choice.swapped);
    if (choice.clusterSize() > 1 && !mayShare) return;
    choice.skipsRows = gainsBySkipping(problem_, choice, problem_.m);
    add(choice);
  }

  void trySharings(Sm90Choice choice) {
    const std::int64_t extentX = choice.swapped ? problem_.n : problem_.m;
    const std::int64_t extentY = choice.swapped ? problem_.m : problem_.n;
    // A tile larger than it takes to cover its operand is only waste.
    const Input& y = choice.swapped ? inputs_.a : inputs_.b;
    const int stepY = (y.transposed ? 64 : 8) * productColumnsPerOutput(problem_);
    if (choice.tileX > roundUp(extentX, 64) || choice.tileY > roundUp(extentY, stepY)) return;
    // Between the shortest tile that covers X and a whole MMA tile, all run alike.
    if (choice.tileX < 64 && choice.tileX > roundUp(extentX, 8)) return;
    for (const auto& [clusterX, clusterY] : kSharings) {
      if (choice.tileX * (clusterX - 1) >= extentX || choice.tileY * (clusterY - 1) >= extentY)
        continue;
      choice.clusterX = clusterX;
      choice.clusterY = clusterY;
      trySplits(choice);
      tryStreamK(choice);
    }
  }

  /// It is for tiles that are too large to come out even.
  void tryStreamK(Sm90Choice choice) {
    constexpr int kSmallestTile = 128 * 128;
    if (choice.tileX % 64 != 0 || choice.tileY % 16 != 0 || choice.clusterSize() > 2 ||
        choice.tileX * choice.tileY < kSmallestTile) {
      return;
    }
    choice.streamK = true;
    if (add(choice) > 0 && found_.back().lastWave.parts == 0) found_.pop_back();
  }

  void trySplits(const Sm90Choice& whole) {
    const std::int64_t workTiles = add(whole);
    const std::int64_t spare =
        workTiles == 0 ? 0 : machine_.residentClusters[whole.clusterSize()] / workTiles;
    if (spare < 2) return;
    for (int inCluster = 1;
         inCluster <= spare && inCluster * whole.clusterSize() <= kLargestCluster; ++inCluster) {
      Sm90Choice choice = whole;
      choice.clusterSplits = inCluster;
      if (inCluster > 1) add(choice);
      if (inCluster > 2) continue;
      const std::int64_t most = machine_.residentClusters[choice.clusterSize()] / workTiles;
      for (choice.globalSplits = static_cast<int>(most); choice.globalSplits > 1;
           choice.globalSplits /= 2)
        add(choice);
    }
  }

  /// Returns the number of work tiles, or 0 if there is no such kernel.
  std::int64_t add(Sm90Choice choice) {
    // Small tiles take several blocks of k a stage, to spend less on barriers.
    constexpr int kMostStageRows = 288;
    constexpr int kFewestSteps = 4;
    const std::int64_t blocks = ceilDiv(rowBytesOf(problem_), 128) / choice.splits();
    while (choice.blocksPerStage < 4 && 2 * choice.blocksPerStage * kFewestSteps <= blocks &&
           2 * choice.blocksPerStage * (choice.tileX + choice.tileY) <= kMostStageRows) {
      choice.blocksPerStage *= 2;
    }
    const std::optional<Sm90Config> config = configure(problem_, inputs_, machine_, choice);
    if (!config) return 0;
    found_.push_back(*config);
    return config->workTiles;
  }

  const Problem& problem_;
  const Machine& machine_;
  Inputs inputs_;
  std::vector<Sm90Config> found_;
};

}  // namespace

std::vector<Sm90Config> searchSm90Configs(const Problem& problem, const Machine& machine) {
  return Search(problem, machine).run();
}

std::vector<Sm90Config> fastestSm90Configs(const Problem& problem, const Machine& machine,
                                           std::size_t count) {
  return Search(problem, machine).runForFastest(count);
}

}  // namespace ptxkit::gemm
