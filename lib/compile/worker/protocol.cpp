#include "compile/worker/protocol.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "discovery/state.h"
#include "support/archive.h"

namespace ptxkit::compile {
namespace {

/// Calls `step(done)`, a send() or recv() that does not block, until it has moved `size` bytes.
template <class Step>
bool transfer(std::size_t size, short event, const SocketWait& wait, Step step) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = step(done);
    if (count > 0) {
      done += count;
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR) || !wait(event)) {
      return false;
    }
  }
  return true;
}

bool sendBytes(int socket, std::string_view bytes, const SocketWait& wait) {
  return transfer(bytes.size(), POLLOUT, wait, [&](std::size_t done) {
    return send(socket, bytes.data() + done, bytes.size() - done, MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

std::optional<std::string> receiveBytes(int socket, std::size_t size, const SocketWait& wait) {
  std::string bytes(size, '\0');
  const bool whole = transfer(size, POLLIN, wait, [&](std::size_t done) {
    return recv(socket, bytes.data() + done, size - done, MSG_DONTWAIT);
  });
  return whole ? std::optional(std::move(bytes)) : std::nullopt;
}

void writeError(ArchiveWriter& writer, const Error& error) {
  writer(error.code(), error.message(), error.remedy(), error.log());
}

Error readError(ArchiveReader& reader) {
  // Braces evaluate in order.
  return Error{reader.read<ErrorCode>(), reader.read<std::string>(), reader.read<std::string>(),
               reader.read<std::string>()};
}

void writeSources(ArchiveWriter& writer, const std::vector<Source>& sources) {
  writer(sources.size());
  for (const Source& source : sources) writer(source.language(), source.name(), source.bytes());
}

std::vector<Source> readSources(ArchiveReader& reader) {
  std::vector<Source> sources;
  for (auto left = reader.read<std::size_t>(); left > 0; --left) {
    const auto language = reader.read<Source::Language>();
    auto name = reader.read<std::string>();
    sources.push_back(detail::makeSource(language, reader.read<std::string>(), std::move(name)));
  }
  return sources;
}

void writeComponent(ArchiveWriter& writer, const detail::ComponentState& component) {
  writer(component.name, component.path, component.cudaMajor, component.namedBySetting,
         component.version ? component.version->number.toString() : "");
}

detail::ComponentState readComponent(ArchiveReader& reader) {
  detail::ComponentState component;
  reader(component.name, component.path, component.cudaMajor, component.namedBySetting);
  if (const auto version = Version::parse(reader.read<std::string>())) {
    component.version = {*version};
  }
  return component;
}

void writeToolkit(ArchiveWriter& writer, const detail::ToolkitState& toolkit) {
  writeComponent(writer, toolkit.cuda);
  writer(toolkit.includeFolders, toolkit.libraryFolders);
  for (const discovery::ComponentSpec& spec : discovery::builtInComponents()) {
    const Result<detail::ComponentState>& found = toolkit.find(spec.name)->found;
    writer(found.has_value());
    found ? writeComponent(writer, *found) : writeError(writer, found.error());
  }
}

Toolkit readToolkit(ArchiveReader& reader) {
  auto toolkit = std::make_shared<detail::ToolkitState>();
  toolkit->cuda = readComponent(reader);
  reader(toolkit->includeFolders, toolkit->libraryFolders);
  for (const discovery::ComponentSpec& spec : discovery::builtInComponents()) {
    using Found = Result<detail::ComponentState>;
    toolkit->entries.push_back(
        {spec, reader.read<bool>() ? Found(readComponent(reader)) : readError(reader)});
  }
  return Toolkit(std::move(toolkit));
}

}  // namespace

bool sendMessage(int socket, std::string_view message, const SocketWait& wait) {
  ArchiveWriter length;
  length(message.size());
  return sendBytes(socket, length.bytes, wait) && sendBytes(socket, message, wait);
}

std::optional<std::string> receiveMessage(int socket, const SocketWait& wait) {
  constexpr std::size_t kLargest = std::size_t{8} << 30;
  const std::optional<std::string> length = receiveBytes(socket, sizeof(std::size_t), wait);
  if (!length) return std::nullopt;
  const auto size = ArchiveReader(*length).read<std::size_t>();
  return size <= kLargest ? receiveBytes(socket, size, wait) : std::nullopt;
}

std::string encodeRequest(const WorkerRequest& request) {
  ArchiveWriter writer;
  writeToolkit(writer, request.toolkit.state());
  writer(request.workingFolder, request.job.options);
  writeSources(writer, request.job.sources);
  writeSources(writer, request.job.options.libraries);
  return std::move(writer.bytes);
}

WorkerRequest decodeRequest(std::string_view bytes) {
  ArchiveReader reader(bytes);
  WorkerRequest request{readToolkit(reader)};
  reader(request.workingFolder, request.job.options);
  request.job.sources = readSources(reader);
  request.job.options.libraries = readSources(reader);
  return request;
}

std::string encodeReply(const Result<detail::ArtifactData>& reply) {
  if (reply) return detail::encodeArtifact(*reply);
  ArchiveWriter writer;
  writeError(writer, reply.error());
  return std::move(writer.bytes);
}

Result<detail::ArtifactData> decodeReply(std::string_view bytes) {
  if (bytes.starts_with(detail::kArtifactMagic)) {
    return detail::decodeArtifact(bytes, "the worker's reply");
  }
  ArchiveReader reader(bytes);
  return readError(reader);
}

}  // namespace ptxkit::compile
