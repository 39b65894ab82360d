#include "server/exporters/tensorboard/canvas.h"

#include <freetype/freetype.h>
#include <utf8proc.h>

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "embedded/font.h"

namespace runctl::server {
namespace {

constexpr int kFontPixels = 13;
constexpr int kBaseline = 11;

class Font {
 public:
  Font() {
    if (FT_Init_FreeType(&library_) == 0 &&
        FT_New_Memory_Face(library_, reinterpret_cast<const FT_Byte*>(embedded::kFont.data()),
                           std::ssize(embedded::kFont), 0, &face_) == 0)
      FT_Set_Pixel_Sizes(face_, 0, kFontPixels);
  }
  Font(const Font&) = delete;
  Font& operator=(const Font&) = delete;
  ~Font() { FT_Done_FreeType(library_); }

  // Valid until the next call. Null if it cannot be drawn.
  FT_GlyphSlot Render(int32_t character) {
    return FT_Load_Char(face_, character, FT_LOAD_RENDER) == 0 ? face_->glyph : nullptr;
  }

 private:
  FT_Library library_ = nullptr;
  FT_Face face_ = nullptr;
};

// Calls `draw` with each glyph and its distance from the start. Returns the text's width.
int ForEachGlyph(std::string_view text, absl::FunctionRef<void(const FT_GlyphSlotRec&, int)> draw) {
  thread_local Font font;
  int pen = 0;
  while (!text.empty()) {
    int32_t character = 0;
    text.remove_prefix(
        std::max<ptrdiff_t>(utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                             std::ssize(text), &character),
                            1));
    if (const auto* glyph = font.Render(character)) {
      draw(*glyph, pen);
      pen += static_cast<int>(glyph->advance.x / 64);
    }
  }
  return pen;
}

}  // namespace

void Canvas::Fill(Point corner, int width, int height, Colour colour) {
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) Blend({.x = corner.x + x, .y = corner.y + y}, colour, 255);
  }
}

int Canvas::TextWidth(std::string_view text) {
  return ForEachGlyph(text, [](const FT_GlyphSlotRec&, int) {});
}

void Canvas::Write(Point start, std::string_view text, Colour colour, Direction direction) {
  ForEachGlyph(text, [&](const FT_GlyphSlotRec& glyph, int pen) {
    for (int row = 0; std::cmp_less(row, glyph.bitmap.rows); ++row) {
      for (int column = 0; std::cmp_less(column, glyph.bitmap.width); ++column) {
        const int along = pen + glyph.bitmap_left + column;
        const int down = kBaseline - glyph.bitmap_top + row;
        Blend(direction == Direction::kRight ? Point{.x = start.x + along, .y = start.y + down}
                                             : Point{.x = start.x + down, .y = start.y - along},
              colour, glyph.bitmap.buffer[(row * glyph.bitmap.pitch) + column]);
      }
    }
  });
}

void Canvas::Blend(Point point, Colour colour, int opacity) {
  if (point.x < 0 || point.y < 0 || point.x >= width_ || point.y >= height_) return;
  for (size_t channel = 0; channel < colour.size(); ++channel) {
    uint8_t& value = pixels_[(size_t{3} * ((point.y * width_) + point.x)) + channel];
    value = ((colour[channel] * opacity) + (value * (255 - opacity))) / 255;
  }
}

}  // namespace runctl::server
