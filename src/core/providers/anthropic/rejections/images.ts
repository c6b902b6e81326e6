import type { Rejection, SentBody } from '../../rejection';
import { type ImageHeader, imageHeaderOf } from '../counting/media';
import { IMAGE_LIMITS, IMAGE_TYPES, mostImages } from '../limits';
import { remembered } from '../../../remembered';
import { asObject, asString, type JsonObject, nameIn, within } from '../../../transcript';
import { formatCount } from '../../../wording';
import { atPart, ifSentAsWritten, isConverse, type Part, partsIn, quoted } from '../../sent';

const MEGABYTE = 1024 * 1024;
/** The formats that have a signature. A guess at any other could be a log's redacted data. */
const TYPE_BY_FORMAT = new Map(
  ['jpg', 'png', 'gif', 'webp', 'bmp', 'tiff', 'avif', 'heic'].map((format) => [
    format,
    `image/${format.replace('jpg', 'jpeg')}`,
  ]),
);

export const imageRejections = ifSentAsWritten(function* (request) {
  const { model, request: body } = request.layout;
  const read = partsIn(request).filter(({ located }) => !located.block.isUnread);
  const images = read.filter(({ data }) => data.type === 'image');
  const most = mostImages(model.contextWindowTokens);
  const firstTooMany = images[most];
  if (firstTooMany)
    yield {
      ...atPart(request, firstTooMany, 'type'),
      group: 'count',
      message: `This request has ${images.length} images, and ${model.name} takes ${most}. Drop the oldest from the history.`,
    };
  const isOnCloud =
    model.platform !== 'anthropic' ||
    isConverse(request) ||
    Boolean(request.call.endpoint ?? body.params.anthropic_version);
  const documentCount = isOnCloud ? read.filter(({ data }) => data.type === 'document').length : 0;
  for (const image of images) {
    yield* typeFaults(request, image);
    for (const [group, message] of sizeFaults(image.data, images.length, documentCount, isOnCloud))
      yield { ...atPart(request, image, 'type'), group, message };
  }
});

// Each request of a conversation holds the same images again.
const headerByImage = new WeakMap<JsonObject, ImageHeader | null>();

function headerOf(image: JsonObject): ImageHeader | null {
  const header = remembered(headerByImage, image, () => imageHeaderOf(base64Of(image)));
  return header && TYPE_BY_FORMAT.has(header.format) ? header : null;
}

function base64Of({ source }: JsonObject): string {
  return asString(asObject(source).data) ?? '';
}

function* typeFaults(request: SentBody, image: Part): Iterable<Rejection> {
  const { type, media_type: declared } = asObject(image.data.source);
  const actual = TYPE_BY_FORMAT.get(headerOf(image.data)?.format ?? '') ?? nameIn(declared);
  if (type !== 'base64' || (actual === declared && IMAGE_TYPES.includes(actual))) return;
  const place = atPart(request, image, 'source', 'media_type');
  if (!IMAGE_TYPES.includes(actual)) {
    const message = `The API does not take an image of type ${quoted(actual)}. Convert it to JPEG, PNG, GIF or WebP, and name it as one of ${IMAGE_TYPES.join(', ')}.`;
    yield { ...place, group: message, message };
    return;
  }
  const remedy = isConverse(request) ? `format to ${actual.replace('image/', '')}` : `media_type to ${actual}`;
  const message = `This image is declared as ${quoted(declared)}, but its bytes are ${quoted(actual)}. Set ${remedy}.`;
  const target = within(image.source, 'source', 'media_type');
  yield {
    ...place,
    group: message,
    message,
    mend: { title: `Set ${remedy}`, replaces: target, value: actual },
  };
}

function* sizeFaults(
  image: JsonObject,
  imageCount: number,
  documentCount: number,
  isOnCloud: boolean,
): Iterable<[group: string, message: string]> {
  const { sidePixels, few, sidePixelsAmongMany, megabytes, megabytesOnCloud } = IMAGE_LIMITS;
  const [size, mostSize] = [base64Of(image).length / MEGABYTE, isOnCloud ? megabytesOnCloud : megabytes];
  if (size > mostSize)
    yield [
      'weight',
      `This image is ${size.toFixed(1)} MB as base64, and the limit is ${mostSize} MB${isOnCloud ? ' on Bedrock and Vertex' : ''}. Shrink or compress it.`,
    ];
  const { widthPixels = 0, heightPixels = 0 } = headerOf(image) ?? {};
  const [side, shape] = [Math.max(widthPixels, heightPixels), `${widthPixels} by ${heightPixels}`];
  const counted = `${imageCount + documentCount} images${documentCount > 0 ? ' and documents' : ''}`;
  if (imageCount + documentCount > few && side > sidePixelsAmongMany)
    yield [
      'side among many',
      `With ${counted} in the request, this one of ${shape} px is too large. Shrink it to ${formatCount(sidePixelsAmongMany)} px a side, or keep to ${few} images.`,
    ];
  else if (side > sidePixels)
    yield [
      'side',
      `This image is ${shape} px, and no side may be over ${formatCount(sidePixels)} px. Shrink or split it.`,
    ];
}
