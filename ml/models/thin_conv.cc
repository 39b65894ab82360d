#include "ml/models/thin_conv.h"

#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "ml/models/lanes.h"

namespace runctl::ml {
namespace {

constexpr int64_t kMostThinChannels = 4;
constexpr int kCorners = 4;
constexpr int kTaps = 9;

using Pixels [[gnu::vector_size(kLanes * sizeof(int32_t))]] = int32_t;
using LongPixels [[gnu::vector_size(kLanes * sizeof(int64_t))]] = int64_t;

// One of the four pixels that are pooled together, and where its patch starts in a padded image.
struct Corner {
  int32_t pixel = 0;
  int64_t start = 0;
};
using Square = std::array<Corner, kCorners>;

// Where things are in one image.
struct ThinLayout {
  explicit ThinLayout(const ThinConv& conv)
      : channels(conv.channels),
        filters(conv.filters),
        stride((conv.width + 2) * conv.channels),
        inputs((conv.height + 2) * stride) {
    const auto corner = [&](int64_t y, int64_t x) {
      return Corner{.pixel = static_cast<int32_t>((y * conv.width) + x),
                    .start = (y * stride) + (x * channels)};
    };
    for (int64_t y = 0; y + 1 < conv.height; y += 2) {
      for (int64_t x = 0; x + 1 < conv.width; x += 2)
        squares.push_back({corner(y, x), corner(y, x + 1), corner(y + 1, x), corner(y + 1, x + 1)});
    }
  }

  int64_t Tap(int tap) const { return (tap / 3 * stride) + (tap % 3 * channels); }
  int64_t outputs() const { return std::ssize(squares) * filters; }

  int64_t channels;
  int64_t filters;
  int64_t stride;
  int64_t inputs;
  std::vector<Square> squares;
};

// As in libtorch, the first of equal values wins, and so does a NaN.
[[gnu::always_inline]] inline void Pool(const Square& square, std::span<const Lanes, kCorners> sums,
                                        float* outputs, int64_t* winners) {
  Lanes best = sums[0];
  Pixels winner = Pixels{} + square[0].pixel;
#pragma GCC unroll 4
  for (int i = 1; i < kCorners; ++i) {
    const Lanes value = sums[i];
    const Pixels wins = (value > best) | (value != sums[i]);
    best = wins ? value : best;
    winner = wins ? Pixels{} + square[i].pixel : winner;
  }
  const LongPixels wide = __builtin_convertvector(winner, LongPixels);
  std::memcpy(outputs, &best, sizeof best);
  std::memcpy(winners, &wide, sizeof wide);
}

// This and the next take kLanes filters on one image.
[[gnu::target_clones("arch=x86-64-v3", "default")]] void ConvolveStrip(
    const ThinLayout& layout, const float* image, const float* weight, const float* bias,
    float* outputs, int64_t* winners) {
  for (int64_t place = 0; const Square& square : layout.squares) {
    Lanes sums[kCorners];
    for (Lanes& sum : sums) std::memcpy(&sum, bias, sizeof sum);
    for (int64_t row = 0; row < 3; ++row) {
      for (int64_t column = 0; column < 3 * layout.channels; ++column) {
        const float* input = image + (row * layout.stride) + column;
        const float* tap = weight + (((row * 3 * layout.channels) + column) * layout.filters);
#pragma GCC unroll 4
        for (int i = 0; i < kCorners; ++i) AddProduct(sums[i], input[square[i].start], tap);
      }
    }
    Pool(square, sums, outputs + place, winners + place);
    place += layout.filters;
  }
}

// For one channel, at which `image` and `weight_gradient` start.
[[gnu::target_clones("arch=x86-64-v3", "default")]] void AddStripGradient(const ThinLayout& layout,
                                                                          const float* image,
                                                                          const float* gradient,
                                                                          const int64_t* winners,
                                                                          float* weight_gradient) {
  Lanes sums[kTaps] = {};
  for (int64_t place = 0; const Square& square : layout.squares) {
    Lanes amount;
    LongPixels wide;
    std::memcpy(&amount, gradient + place, sizeof amount);
    std::memcpy(&wide, winners + place, sizeof wide);
    const Pixels winner = __builtin_convertvector(wide, Pixels);
    for (const auto [pixel, start] : square) {
      const Lanes own = winner == pixel ? amount : Lanes{};
#pragma GCC unroll 9
      for (int tap = 0; tap < kTaps; ++tap) sums[tap] += image[start + layout.Tap(tap)] * own;
    }
    place += layout.filters;
  }
#pragma GCC unroll 9
  for (int tap = 0; tap < kTaps; ++tap)
    AddProduct(weight_gradient + (tap * layout.channels * layout.filters), 1, sums[tap]);
}

}  // namespace

bool ThinConv::Fits(int64_t channels, int64_t filters) {
  return channels <= kMostThinChannels && filters % kLanes == 0;
}

void ThinConv::ConvolveAndPool(const float* weight, const float* bias, float* outputs,
                               int64_t* winners) const {
  const ThinLayout layout(*this);
  for (int64_t image = 0; image < images; ++image) {
    for (int64_t filter = 0; filter < filters; filter += kLanes) {
      const int64_t first = (image * layout.outputs()) + filter;
      ConvolveStrip(layout, padded_input + (image * layout.inputs), weight + filter, bias + filter,
                    outputs + first, winners + first);
    }
  }
}

void ThinConv::AddWeightGradient(const float* gradient, const int64_t* winners,
                                 float* weight_gradient) const {
  const ThinLayout layout(*this);
  for (int64_t image = 0; image < images; ++image) {
    for (int64_t filter = 0; filter < filters; filter += kLanes) {
      const int64_t first = (image * layout.outputs()) + filter;
      for (int64_t channel = 0; channel < channels; ++channel) {
        AddStripGradient(layout, padded_input + (image * layout.inputs) + channel, gradient + first,
                         winners + first, weight_gradient + (channel * filters) + filter);
      }
    }
  }
}

}  // namespace runctl::ml
