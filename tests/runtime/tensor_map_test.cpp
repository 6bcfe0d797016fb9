#include "ptxkit/tensor_map.h"

#include "fake_gpu.h"

namespace ptxkit::test {
namespace {

using TensorMaps = FakeGpuTest;

static_assert(sizeof(TensorMap) == 128 && alignof(TensorMap) == 64 &&
              std::is_trivially_copyable_v<TensorMap>);

TEST_F(TensorMaps, AreEncodedWithPackedAndGivenStrides) {
  const Buffer buffer = Buffer::allocate(device, 16).value();
  const TensorMap map =
      TensorMap::tiled(device, TensorMapOptions(TensorElement::Bf16, buffer.data())
                                   .dimension(100, 64)
                                   .dimension(30, 8, 208, 2)
                                   .dimension(5, 1)
                                   .swizzleBytes(128)
                                   .l2PromotionBytes(128)
                                   .fillWithNan(true))
          .value();
  EXPECT_EQ(map.opaque[0], reinterpret_cast<std::uintptr_t>(buffer.data()));
  EXPECT_EQ(fake.tensorMap, (std::vector<std::uint64_t>{9, 3, 100, 30, 5, 208, 6240, 64, 8, 1, 1, 2,
                                                        1, 0, 3, 2, 1}));
}

TEST_F(TensorMaps, NameTheRuleThatIsBroken) {
  alignas(16) const char memory[32]{};
  const auto empty = [&] { return TensorMapOptions(TensorElement::I32, memory); };
  const auto row = [&] { return empty().dimension(64, 16); };
  TensorMapOptions deep = row();
  for (int i = 0; i < 5; ++i) deep.dimension(1, 1);
  const std::pair<TensorMapOptions, const char*> cases[] = {
      {empty(), "0 dimensions"},
      {deep, "6 dimensions"},
      {TensorMapOptions(TensorElement::U8, memory + 8).dimension(16, 16), "the address is"},
      {TensorMapOptions(static_cast<TensorElement>(99), memory), "no element type 99"},
      {empty().dimension(0, 16), "dimension 0 has size 0"},
      {row().dimension(8, 257), "dimension 1 has a box of 257"},
      {row().dimension(8, 8, 256, 9), "step 9"},
      {empty().dimension(64, 16, 8), "dimension 0 has a stride of 8"},
      {empty().dimension(65, 16).dimension(8, 8), "dimension 1 has a stride of 260"},
      {row().dimension(1LL << 32, 1, 1LL << 39).dimension(1, 1), "dimension 2 has a stride"},
      {empty().dimension(64, 3), "a row of the box is 12 bytes"},
      {row().swizzleBytes(32), "the swizzle spans 32"},
      {row().swizzleBytes(96), "the swizzle is 96"},
      {row().l2PromotionBytes(32), "promotion is 32"},
      {row().fillWithNan(true), "no NaN"},
  };
  for (const auto& [options, cause] : cases) {
    EXPECT_TRUE(failedWith(TensorMap::tiled(device, options), ErrorCode::InvalidArgument, {cause}));
  }
  EXPECT_TRUE(fake.tensorMap.empty());
}

}  // namespace
}  // namespace ptxkit::test
