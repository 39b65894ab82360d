#include "ml/data/dataset.h"

#include <zlib.h>

#include <algorithm>
#include <numeric>

#include "ml/data/data_order.h"
#include "ml/data/idx.h"
#include "ml/data/splits.h"
#include "tests/support/spec.h"
#include "tests/support/temp_dir.h"

namespace runctl::ml {
namespace {

using test::FailsWith;
using test::IsRefused;
using test::Must;
using testing::ElementsAre;

class DatasetTest : public testing::Test {
 protected:
  absl::StatusOr<Dataset> Load(const std::string& keys, const v1::DataFingerprint& expected = {}) {
    const v1::RunSpec spec =
        test::Spec({absl::StrCat("data={root: ", dir_.path(), ", label: y, ", keys, "}")});
    return LoadDataset(spec.data(), spec.seed(), expected);
  }

  test::TempDir dir_;
};

TEST_F(DatasetTest, OtherSplitsAreAlignedAndScaledByTheTrainingSplit) {
  dir_.Write("train.csv", "a,b,y\n1,0.1,10\n3,0.1,9\n");
  dir_.Write("valid.csv", "Y,B,A\n10,2.1,5\n");
  const Dataset data = Must(Load("train: train.csv, valid: valid.csv"));
  EXPECT_THAT(data.schema.classes(), ElementsAre("9", "10"));
  EXPECT_THAT(data.train.values, ElementsAre(-1, 0, 1, 0));
  EXPECT_THAT(data.train.labels, ElementsAre(1, 0));
  EXPECT_THAT(data.valid.values, ElementsAre(3, 2));
  EXPECT_THAT(data.valid.labels, ElementsAre(1));
}

TEST_F(DatasetTest, SplitsThatDoNotFitAreRefused) {
  dir_.Write("train.csv", "a,b,y\n1,2,cat\n3,4,dog\n");
  const auto with_valid = [&](const char* text) {
    dir_.Write("valid.csv", text);
    return Load("train: train.csv, valid: valid.csv");
  };
  EXPECT_THAT(with_valid("a,c,y\n1,2,cat\n"), IsRefused("lacks the column \"b\""));
  EXPECT_THAT(with_valid("a,b,c,y\n1,2,3,cat\n"), IsRefused("has the column \"c\""));
  EXPECT_THAT(with_valid("a,b,y\n1,2,cat\n1,2,cow\n"), IsRefused("valid.csv:3: the label \"cow\""));
  EXPECT_THAT(Load("train: '*.csv', valid: valid.csv"), IsRefused("valid.csv is held out"));
  EXPECT_THAT(Load("train: train.csv"), IsRefused("data.valid_fraction: 0.1 of the 2 examples"));
}

TEST_F(DatasetTest, ALabelSpeltInTwoWaysIsRefusedButSingleLettersHaveCase) {
  const auto with_label = [&](const std::string& label) {
    dir_.Write("train.csv", "x,y\n1,rosé\n2,a\n3," + label);
    return Load("train: train.csv, valid_fraction: 0");
  };
  for (const char* label : {"ROSÉ", "rosé.", "ｒosé"}) {
    EXPECT_THAT(with_label(label), IsRefused("train.csv:4: the label"));
  }
  EXPECT_THAT(Must(with_label("rose\u0301")).schema.classes(), ElementsAre("a", "rosé"));
  EXPECT_THAT(Must(with_label("A")).schema.classes(), ElementsAre("A", "a", "rosé"));
}

TEST_F(DatasetTest, TheFingerprintCoversEveryShard) {
  dir_.Write("part-1.csv", "a,y\n1,cat\n");
  dir_.Write("part-2.csv", "a,y\n2,dog\n");
  dir_.Write("part-3.csv", "a,y\n3,dog\n");
  const std::string keys = "train: 'part-*.csv', valid_fraction: 0";
  const Dataset data = Must(Load(keys));
  EXPECT_THAT(data.train.labels, ElementsAre(0, 1, 1));
  EXPECT_TRUE(Load(keys, data.fingerprint).ok());
  const auto changed = [](const char* how) {
    return FailsWith(absl::StatusCode::kFailedPrecondition, how);
  };
  dir_.Write("part-4.csv", "a,y\n4,dog\n");
  EXPECT_THAT(Load(keys, data.fingerprint), changed("part-4.csv is new"));
  dir_.Write("part-3.csv", "a,y\n9,dog\n");
  EXPECT_THAT(Load(keys, data.fingerprint), changed("part-3.csv has other contents"));
  Must(RemoveTree(dir_ / "part-3.csv"));
  Must(RemoveTree(dir_ / "part-4.csv"));
  EXPECT_THAT(Load(keys, data.fingerprint), changed("part-3.csv is gone"));
}

TEST_F(DatasetTest, EveryTruncationOfAGzippedFileIsRefused) {
  const std::string table = "a,y\n1,cat\n2,dog\n3,cat\n4,dog\n";
  gzFile file = gzopen((dir_ / "whole.gz").c_str(), "wb0");
  gzputs(file, table.c_str());
  gzclose(file);
  EXPECT_EQ(Must(Load("train: whole.gz, valid_fraction: 0")).train.size(), 4);
  const std::string whole = Must(ReadFile(dir_ / "whole.gz"));
  for (size_t size = 0; size < whole.size(); ++size) {
    dir_.Write("cut.gz", whole.substr(0, size));
    EXPECT_THAT(Load("train: cut.gz, valid_fraction: 0"), IsRefused("cut.gz")) << size;
  }
}

TEST(IdxTest, ReadsShapesAndRefusesEveryTruncation) {
  using std::string_literals::operator""s;
  const std::string images = "\0\0\x08\x03\0\0\0\x02\0\0\0\x01\0\0\0\x02\x00\xFF\x33\x66"s;
  const std::string labels = "\0\0\x08\x01\0\0\0\x02\x07\x03"s;
  const RawExamples examples = Must(ReadIdx("x", images, "y", labels));
  EXPECT_THAT(examples.shape, ElementsAre(1, 1, 2));
  EXPECT_THAT(examples.bytes, ElementsAre(0, 255, 51, 102));
  EXPECT_EQ(examples.labels[0].text, "7");
  EXPECT_THAT(
      Must(ReadIdx("x", "\0\0\x0B\x02\0\0\0\x02\0\0\0\x01\xFF\xFE\x01\x00"s, "y", labels)).numbers,
      ElementsAre(-2, 256));
  for (size_t size = 0; size < images.size(); ++size) {
    EXPECT_THAT(ReadIdx("x", images.substr(0, size), "y", labels), IsRefused("x: "));
  }
  EXPECT_THAT(ReadIdx("x", "\0\0\x08\x03"s + std::string(12, '\xFF'), "y", labels),
              IsRefused("announces"));
  EXPECT_THAT(ReadIdx("x", labels, "y", labels), IsRefused("is it the labels?"));
  EXPECT_THAT(ReadIdx("x", images, "y", "\0\0\x08\x01\0\0\0\x01\x07"s),
              IsRefused("1 label for the 2 examples"));
}

TEST(SplitsTest, EachClassGivesItsShareAndEveryExampleIsUsedOnce) {
  std::vector<int64_t> labels(100, 0);
  std::fill_n(labels.begin(), 20, 1);
  const Partition partition = HoldOut(labels, 0.1, 0.25, /*seed=*/1);
  const auto rare = [](const auto& rows) {
    return std::ranges::count_if(rows, [](int64_t row) { return row < 20; });
  };
  EXPECT_EQ(std::tuple(partition.valid.size(), rare(partition.valid)), std::tuple(10, 2));
  EXPECT_EQ(std::tuple(partition.test.size(), rare(partition.test)), std::tuple(25, 5));
  std::vector<int> uses(100);
  for (const auto* rows : {&partition.train, &partition.valid, &partition.test}) {
    for (const int64_t row : *rows) ++uses[row];
  }
  EXPECT_THAT(uses, testing::Each(1));
  EXPECT_EQ(HoldOut(labels, 0.3, 0.25, 1).test, partition.test);
  EXPECT_NE(HoldOut(labels, 0.1, 0.25, 2).test, partition.test);
}

TEST(DataOrderTest, AnEpochHasEachExampleOnceFromAnyPositionAtAnyBatchSize) {
  const auto walk = [](int64_t from, int64_t to, int64_t batch_size) {
    DataOrder order(/*seed=*/1, /*examples=*/21);
    std::vector<int64_t> seen;
    while (from + std::ssize(seen) < to) {
      const auto batch = order.Batch(from + std::ssize(seen), batch_size);
      seen.insert(seen.end(), batch.begin(), batch.end());
    }
    return seen;
  };
  const std::vector<int64_t> third = walk(42, 63, 8);
  std::vector<int64_t> all(21);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_THAT(third, testing::UnorderedElementsAreArray(all));
  EXPECT_NE(third, walk(21, 42, 8));
  EXPECT_EQ(walk(50, 63, 5), std::vector(third.begin() + 8, third.end()));
  EXPECT_EQ(DataOrder(1, 21).BatchesUntil(/*epochs=*/4, /*examples_seen=*/50, /*batch_size=*/5),
            3 + 5);
}

}  // namespace
}  // namespace runctl::ml
