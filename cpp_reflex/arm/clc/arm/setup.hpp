// All that only the owner changes. It is built outside the loop, and taken over whole.
#pragma once

#include "clc/arm/contact.hpp"
#include "clc/arm/envelope.hpp"
#include "clc/arm/self_distances.hpp"

namespace clc::arm {

struct Setup {
  Setup() = default;
  Setup(Envelope its_envelope, Cover its_cover, Contact its_contact = {})
      : envelope(std::move(its_envelope)),
        cover(std::move(its_cover)),
        contact(std::move(its_contact)) {
    distances.resize(cover);
  }

  Envelope envelope;
  Cover cover;
  Contact contact;
  SelfDistances distances;
};

}  // namespace clc::arm
