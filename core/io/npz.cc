#include "core/io/npz.h"

#include <miniz.h>

#include <algorithm>
#include <array>
#include <exception>

#include "absl/strings/strip.h"
#include "core/io/npy.h"

namespace sw::io {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr uint64_t kBestDeflateRatio = 1032;

// An archive of miniz, whose callbacks must not throw: their failures wait here for Check.
class Archive {
 public:
  Archive() { zip_.m_pIO_opaque = this; }
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() { mz_zip_end(&zip_); }

  mz_zip_archive* zip() { return &zip_; }

  // What `body` returns, or 0 if it throws.
  template <typename Body>
  size_t Callback(const Body& body) noexcept {
    try {
      return body();
    } catch (...) {
      failure_ = std::current_exception();
      return 0;
    }
  }

  void Check(bool succeeded, const char* what) {
    if (failure_) std::rethrow_exception(failure_);
    if (succeeded) return;
    const mz_zip_error error = mz_zip_get_last_error(&zip_);
    if (error == MZ_ZIP_ALLOC_FAILED) throw std::bad_alloc();
    if (error == MZ_ZIP_NO_ERROR) Fail(SW_INVALID_ARGUMENT, what);
    Fail(SW_INVALID_ARGUMENT, what, " (", mz_zip_get_error_string(error), ")");
  }

 private:
  mz_zip_archive zip_{};
  std::exception_ptr failure_;
};

class Reader : public Archive {
 public:
  struct Member {
    mz_uint index;
    std::string name;
    uint64_t size;
  };

  explicit Reader(const InputFile& file) : file_(file) {
    zip()->m_pRead = [](void* opaque, mz_uint64 offset, void* data, size_t size) {
      auto& self = static_cast<Reader&>(*static_cast<Archive*>(opaque));
      return self.Callback([&] {
        self.file_.Read(offset, {static_cast<std::byte*>(data), size});
        return size;
      });
    };
    Check(mz_zip_reader_init(zip(), file.size(), MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY) != 0,
          kDamaged);
    CheckMemberCount();
  }

  std::vector<Member> Members() {
    std::vector<Member> members;
    for (mz_uint i = 0; i < mz_zip_reader_get_num_files(zip()); ++i) {
      mz_zip_archive_file_stat status;
      Check(mz_zip_reader_file_stat(zip(), i, &status) != 0, kDamaged);
      // The name in `status` may be cut short.
      std::string name(mz_zip_reader_get_filename(zip(), i, nullptr, 0), '\0');
      name.resize(mz_zip_reader_get_filename(zip(), i, name.data(), name.size()) - 1);
      if (status.m_is_directory != 0 && status.m_uncomp_size == 0) continue;
      if (status.m_is_supported == 0) {
        Fail(SW_INVALID_ARGUMENT, Quote(name),
             " is encrypted, or compressed by a method other than deflate");
      }
      const bool is_possible = status.m_method == 0
                                   ? status.m_uncomp_size == status.m_comp_size
                                   : status.m_uncomp_size / kBestDeflateRatio <= status.m_comp_size;
      if (!is_possible || status.m_comp_size > file_.size()) {
        Fail(SW_INVALID_ARGUMENT, kDamaged, ": the sizes of ", Quote(name), " are impossible");
      }
      members.push_back({i, std::move(name), status.m_uncomp_size});
    }
    return members;
  }

  Ref<View> Extract(const Member& member, Device& device) {
    std::unique_ptr<mz_zip_reader_extract_iter_state, decltype(&mz_zip_reader_extract_iter_free)>
        stream(mz_zip_reader_extract_iter_new(zip(), member.index, 0),
               mz_zip_reader_extract_iter_free);
    Check(stream != nullptr, kDamaged);
    uint64_t left = member.size;
    const Source source = [&](std::span<std::byte> bytes) {
      if (bytes.empty()) return;
      const size_t count =
          mz_zip_reader_extract_iter_read(stream.get(), bytes.data(), bytes.size());
      Check(count == bytes.size(), kDamaged);
      left -= count;
    };
    const StoredArray stored = ReadNpyHeader(source, member.size);
    if (stored.size() != left) {
      Fail(SW_INVALID_ARGUMENT, "the header accounts for ", stored.size(), " of ", left, " bytes");
    }
    Ref<View> view = ReadArray(source, stored, device);
    // miniz compares the checksum only once it has seen the end.
    char beyond = 0;
    Check(mz_zip_reader_extract_iter_read(stream.get(), &beyond, 1) == 0 &&
              mz_zip_reader_extract_iter_free(stream.release()) != 0,
          "the data is damaged: its checksum or length is wrong");
    return view;
  }

 private:
  static constexpr const char* kDamaged = "the archive is truncated or damaged";

  // miniz trusts the count of members, and would silently drop those past a damaged one.
  void CheckMemberCount() {
    uint64_t end = zip()->m_central_directory_file_ofs;
    if (const mz_uint count = mz_zip_reader_get_num_files(zip())) {
      mz_zip_archive_file_stat last;
      Check(mz_zip_reader_file_stat(zip(), count - 1, &last) != 0, kDamaged);
      end += last.m_central_dir_ofs;
      constexpr uint64_t kLengthsOffset = 28;
      constexpr uint64_t kFixedSize = 46;
      std::array<uint16_t, 3> lengths{};  // of the name, the extra fields and the comment
      file_.Read(end + kLengthsOffset, std::as_writable_bytes(std::span(lengths)));
      end += kFixedSize + lengths[0] + lengths[1] + lengths[2];
    }
    std::string next(4, '\0');
    file_.Read(end, std::as_writable_bytes(std::span(next)));
    Check(next == "PK\5\6" || next == "PK\6\6", kDamaged);
  }

  const InputFile& file_;
};

class Writer : public Archive {
 public:
  explicit Writer(const OutputFile& file) : file_(file) {
    zip()->m_pWrite = [](void* opaque, mz_uint64 offset, const void* data, size_t size) {
      auto& self = static_cast<Writer&>(*static_cast<Archive*>(opaque));
      return self.Callback([&] {
        self.file_.Write(offset, {static_cast<const std::byte*>(data), size});
        return size;
      });
    };
    Check(mz_zip_writer_init_v2(zip(), 0, 0) != 0, kFailed);
  }

  void Add(const std::string& name, const NpyImage& image, bool compress) {
    struct Feed {
      Writer& writer;
      std::span<const std::byte> pending;
      Pieces pieces;
    } feed = {*this, std::as_bytes(std::span(image.header)), Pieces(image.elements)};
    const auto read = [](void* opaque, mz_uint64 /*offset*/, void* data, size_t size) {
      Feed& self = *static_cast<Feed*>(opaque);
      return self.writer.Callback([&] {
        if (self.pending.empty()) self.pending = self.pieces.Next();
        const size_t count = std::min(size, self.pending.size());
        std::copy_n(self.pending.data(), count, static_cast<std::byte*>(data));
        self.pending = self.pending.subspan(count);
        return count;
      });
    };
    const uint64_t size = image.header.size() +
                          (image.elements->layout().count() * ItemSize(image.elements->dtype()));
    const mz_uint level = compress ? MZ_DEFAULT_LEVEL : MZ_NO_COMPRESSION;
    // Without a time, equal arrays give equal files.
    Check(mz_zip_writer_add_read_buf_callback(zip(), name.c_str(), read, &feed, size, nullptr,
                                              nullptr, 0, level | MZ_ZIP_FLAG_WRITE_HEADER_SET_SIZE,
                                              nullptr, 0, nullptr, 0) != 0,
          kFailed);
  }

  void Finish() { Check(mz_zip_writer_finalize_archive(zip()) != 0, kFailed); }

 private:
  static constexpr const char* kFailed = "the archive cannot be written";

  const OutputFile& file_;
};

}  // namespace

Arrays LoadNpz(const InputFile& file, const LoadOptions& options) {
  Reader reader(file);
  const std::vector<Reader::Member> members = reader.Members();
  std::vector<std::string_view> names;
  // Members that are not compressed count too, since they could all share the same bytes.
  uint64_t allowance = std::max(options.max_expanded_bytes, file.size());
  for (const Reader::Member& member : members) {
    if (member.size > allowance) {
      Fail(SW_INVALID_ARGUMENT, "the archive expands past the limit of ",
           options.max_expanded_bytes, " bytes; if you trust it, raise max_expanded_bytes");
    }
    allowance -= member.size;
    names.push_back(absl::StripSuffix(member.name, kSuffix));
  }
  CheckNames(names);

  Arrays arrays;
  arrays.reserve(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    try {
      arrays.push_back({std::string(names[i]), reader.Extract(members[i], options.device)});
    } catch (const SystemError&) {
      throw;
    } catch (const Error& error) {
      Fail(error.code(), "member ", Quote(members[i].name), ": ", error.what());
    }
  }
  return arrays;
}

void SaveNpz(const OutputFile& file, const Arrays& arrays, bool compress) {
  std::vector<NpyImage> images;  // First, to refuse a dtype before any long work.
  images.reserve(arrays.size());
  for (const NamedArray& array : arrays) images.push_back(MakeNpyImage(*array.view));
  Writer writer(file);
  for (size_t i = 0; i < arrays.size(); ++i) {
    const std::string name = absl::StrCat(arrays[i].name.value_or(""), kSuffix);
    if (name.starts_with('/') || name.size() > UINT16_MAX) {
      Fail(SW_INVALID_ARGUMENT, "an archive cannot hold ", Quote(name),
           ", which starts with a slash or is too long");
    }
    writer.Add(name, images[i], compress);
  }
  writer.Finish();
}

}  // namespace sw::io
