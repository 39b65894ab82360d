#include "ml/data/table.h"

#include <random>

#include "tests/support/status.h"

namespace runctl::ml {
namespace {

using test::IsRefused;
using test::Must;
using testing::ElementsAre;

absl::StatusOr<RawExamples> Read(const std::string& text, const std::string& label = "kind",
                                 std::optional<bool> header = std::nullopt) {
  v1::DataSpec spec;
  spec.set_label(label);
  if (header) spec.set_header(*header);
  return ReadTable("t.csv", text, spec);
}

std::vector<std::string> Labels(const RawExamples& examples) {
  std::vector<std::string> labels;
  labels.reserve(examples.label_of.size());
  for (const int index : examples.label_of) labels.push_back(examples.labels[index].text);
  return labels;
}

std::string Repeat(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

TEST(TableTest, FilesAsPeopleSaveThemReadLikeACleanOne) {
  std::string utf16 = "\xFE\xFF";
  for (const char letter : std::string("x\ty\tkind\r\n1.5\t-2\tros\xE9\r\n3\t4e2\tred\r\n")) {
    utf16 += {'\0', letter};
  }
  const std::vector<std::string> files = {
      "x,y,kind\n1.5,-2,rosé\n3,400,red\n",
      "\xEF\xBB\xBFx,y,kind\r\n1.5,-2,rosé\r\n3,400,red",
      "x,y,kind\r1.5,-2,ros\xE9\r3,400,red\r",
      utf16,
      "x;y;kind\n1,5;-2;rosé\n3;400,0;red\n",
      "sep=|\nx|y|kind\n1.5|-2|rosé\n+3|400|red\n",
      "\"x\",\"y\nin cm\",\"kind\"\n\"1,5\",\"−2\",\"rosé\"\n\"3\",\"400\",\"red\"\n",
      "Wines\n# saved, in full, today, by hand\n\nx,y,kind\n1.5,-2,rosé\n\n,,\n3,400,red\n\n",
      "x,y,kind\n1.5,-2,rose\u0301\n3,400,red\n",
      "Wines,,\n,,\nx,y,kind,\n1.5,-2,rosé,\n3,400,red,\n",
      " X , Y , KIND \n 1.5 , -2\xC2\xA0, rosé \n3, 400, \"red\" \n",
      ",x,y,kind\n0,1.5,-2,rosé\n1,3,400,red\n",
  };
  for (const std::string& file : files) {
    for (const char* label : {"kind", "-1"}) {
      SCOPED_TRACE(file + label);
      const RawExamples examples = Must(Read(file, label));
      EXPECT_THAT(examples.numbers, ElementsAre(1.5, -2, 3, 400));
      EXPECT_THAT(Labels(examples), ElementsAre("rosé", "red"));
    }
  }
}

TEST(TableTest, WithoutAHeaderTheFirstRowIsData) {
  const RawExamples examples = Must(Read("cat,1,2\ndog,3,4\n", "0"));
  EXPECT_THAT(examples.numbers, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(Labels(examples), ElementsAre("cat", "dog"));
}

TEST(TableTest, SpellingsOfANumberAreOneClass) {
  EXPECT_THAT(Labels(Must(Read("x,kind\n0,1\n0,1.0\n0,1e0\n0,-0\n"))),
              ElementsAre("1", "1", "1", "0"));
}

TEST(TableTest, WhatIsBrokenIsNamedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"x,y,kind\n1,2,a\n1,2o,b\n",
       R"(t.csv:3: column 2 ("y"): expected a finite number, not "2o")"},
      {"\"x\nin cm\",y,kind\n1,2,a\n\n1,,b\n", R"(t.csv:5: column 2 ("y"): the value is missing)"},
      {"x,y,kind\n1,2,a\n1,NaN,b\n", "t.csv:3: column 2"},
      {"x,y,kind\n1,2,a\n1,1e99,b\n", "t.csv:3: column 2"},
      {"x,y,kind\n1,2,a\n1,2,\n", "t.csv:3: column 3 (\"kind\"): the label is missing"},
      {"x,y,kind\n1,2,a\n1,2,b\n1,2,3,a\n", "t.csv:4: expected 3 columns, but found 4"},
      {"x,y,kind\n1,2,a\n1,2,\"b\n", "t.csv:3: a quote opens here"},
      {"x,y,kinds\n1,2,a\n", R"(t.csv:1: no column is named "kind"; did you mean "kinds"?)"},
      {"1,2,a\n3,4,b\n", "set data.label to a position"},
      {"kind,y,kind\n1,2,a\n", "several columns"},
      {"x,kind\n1,a\n2,NA\n3,NA\n", "t.csv:3: column 2 (\"kind\"): the label is missing"},
      {"x,kind\n" + Repeat("1,0\n1,1\n1,?\n", 10), "t.csv:4: column 2"},
      {"x,y,kind\n", "the table has no rows"},
      {"\n\n", "the file is empty"},
      {"x y kind\n1 2 a\n", "one column only"},
      {"x,kind\n" + Repeat("1,0\n1,1\n", 10) + "1,l\n",
       "t.csv:22: column 2 (\"kind\"): the other labels are numbers"},
      {std::string("\0\0\x08\x03\0\0", 6), "not text"},
  };
  for (const auto& [file, message] : cases) EXPECT_THAT(Read(file), IsRefused(message));
}

TEST(TableTest, ThousandsSeparatorsAreNeverTakenForDecimals) {
  EXPECT_THAT(Read("x,kind\n\"1,234\",a\n12,b\n"), IsRefused("t.csv:2: the mark in \"1,234\""));
  EXPECT_THAT(Read("x;kind\n1.234;a\n12;b\n"), IsRefused("t.csv:2: the mark in \"1.234\""));
  EXPECT_THAT(Read("x;kind\n1.234;a\n0,5;b\n"),
              IsRefused("t.csv:3: \"0,5\" and \"1.234\" in line 2"));
}

TEST(TableTest, AFirstRowInDoubtNeedsTheHeaderKey) {
  const std::string rows = Repeat("1,2,a\n3,4,b\n", 10);
  EXPECT_THAT(Read("1,2o,a\n" + rows, "-1"),
              IsRefused("t.csv:1: this row could be a header or data"));
  EXPECT_THAT(Read("0,1,2,3\n5,6,7,1\n", "-1"), IsRefused("counts up from 0"));
  EXPECT_THAT(Read("400,410,kind\n" + rows, "-1"), IsRefused("set data.header"));
  EXPECT_EQ(Must(Read("400,410,kind\n" + rows, "-1", true)).size(), 20);
  EXPECT_EQ(Must(Read("400,410,kind\n" + rows, "-1", false)).size(), 21);
}

TEST(TableTest, DamagedFilesGiveAnErrorOrConsistentExamples) {
  std::mt19937 random(1);
  const std::string noise = "\",;\t\n\r #1e-\xFF";
  for (int round = 0; round < 3000; ++round) {
    std::string file = "Title\nx,y,kind\n1.5,2,a\n\"3\",4,b\n5,6,a\n";
    for (int i = 0; i < 4; ++i) file[random() % file.size()] = noise[random() % noise.size()];
    file.resize(random() % (file.size() + 1));
    const absl::StatusOr<RawExamples> examples = Read(file, round % 2 == 0 ? "kind" : "-1");
    if (examples.ok()) {
      EXPECT_EQ(examples->numbers.size(), examples->size() * examples->width()) << file;
    } else {
      EXPECT_THAT(examples, IsRefused("t.csv:")) << file;
    }
  }
}

}  // namespace
}  // namespace runctl::ml
